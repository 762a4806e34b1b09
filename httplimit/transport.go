package httplimit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/stride-go/stride"
	"github.com/stride-go/stride/internal/engine"
	"github.com/stride-go/stride/internal/gate"
	"github.com/stride-go/stride/internal/retry"
)

var errServer = errors.New("httplimit: the server failed")

// A Transport is an [http.RoundTripper] that sends each server as many requests as it can
// take, and sends a request again if the server answers that it is busy.
//
//	client := &http.Client{Transport: new(httplimit.Transport)}
//
// Each origin, which is a scheme, host and port, has a limiter of its own. The limiter finds
// out how many requests the server takes at once, or how many a second. A request beyond
// the limit waits for its turn, or until its context ends.
//
// A request counts against the limit until its response's body is read to the end or closed,
// or its context ends. A response with no body or a refusal stops counting at once, and
// a long-lived stream soon does; see the package documentation. Close one response before
// you wait for another from the same origin. Otherwise the second may have to wait a second or
// more for the limit to grow, or until its context ends if the limit is at its maximum.
//
// # When the server is busy
//
// Suppose that a GET is answered with 429 and "Retry-After: 2". The Transport slows down,
// sends nothing to that origin for two seconds, and then sends the GET again. The caller
// sees only the last response.
//
// Such an answer is called a refusal, and [Refused] says which responses are refusals. They
// are handled like [stride.Overloaded]. If a refusal does not say how long to wait, only
// the refused request pauses, for about 10 ms at first and twice as long each further time.
// Any other 5xx response counts as a failure, and the request is not sent again.
//
// A refused request is sent again only if that is safe. It must be a GET, HEAD, OPTIONS or
// TRACE, or have an Idempotency-Key or X-Idempotency-Key header. If it has a body, it must
// also have GetBody.
//
// The caller gets the refusal as an ordinary response, with a nil error, when:
//
//   - the request is not safe to send again, or has been sent MaxTries times;
//   - the server asks for a wait longer than both a minute and Patience;
//   - the wait would pass the request's deadline.
//
// # When the server refuses everything
//
// The Transport then sends one request at a time, for as long as Patience. After that it
// gives up: until the next success, each request is sent only once. It also gives up after
// eight refusals in a row that asked for too long a wait.
//
// If it has given up and the server has asked for a wait, requests during that wait fail
// without being sent, with an error that matches [stride.ErrOverloaded]. One request a minute
// still goes out, to see whether the server is back.
//
// # Timeouts
//
// [http.Client.Timeout] includes the time that a request waits for its turn. So when a request
// has waited for a quarter of its time, the Transport raises the limit to let it go. It does
// not if the limit is at its maximum, or if the limiter has seen that more requests at once do
// not help. For a large batch, start the requests with [stride.Each] and use [stride.Timeout],
// whose clock starts only when Each starts the item.
//
// The zero value is ready for use. A Transport is safe for concurrent use. Do not copy it
// or change its fields after first use.
type Transport struct {
	// Base sends the requests. If it is nil, http.DefaultTransport does, even if a mock or a
	// tracer has replaced it. If http.DefaultTransport is an *http.Transport, a copy of it is
	// used, which keeps enough idle connections for the default maximum of the limit.
	//
	// Set Base if you replace http.DefaultTransport with a wrapper around this Transport.
	// Otherwise the first requests pass through the wrapper again before the Transport notices
	// the loop, and it never notices if the wrapper drops their context.
	Base http.RoundTripper

	// NewLimiter returns the limiter for an origin such as "https://example.com:443". If it is
	// nil or returns nil, the origin gets a limiter with the default bounds. It may be called
	// from many goroutines.
	//
	// The Transport forgets an origin that has been idle for 90 seconds plus Patience, and
	// remembers at most 4,096 idle ones. It calls NewLimiter again if it needs a forgotten one.
	NewLimiter func(origin string) *stride.Limiter

	// MaxTries is the most times that a request is sent. Zero means 9.
	MaxTries int

	// Patience is how long to keep trying an origin that refuses everything. Zero means
	// about 2.5 seconds. See [stride.Patience].
	Patience time.Duration

	// Refused reports whether a response means that the server is busy, and how long to wait.
	// If it is nil, the function [Refused] is used. It may be called from many goroutines.
	// If it reads the response's body, it must replace the body so that the caller can read it too.
	Refused func(*http.Response) (retryAfter time.Duration, refused bool)

	fallback defaultBase
	origins  origins
}

// RoundTrip waits until the limit allows another request, sends req, and sends it again if it
// is refused. If req's context ends during a wait, RoundTrip returns the context's cause.
func (t *Transport) RoundTrip(req *http.Request) (*http.Response, error) {
	switch {
	case t.MaxTries < 0:
		return nil, unsent(req, fmt.Errorf("httplimit: MaxTries is negative: %d", t.MaxTries))
	case t.Patience < 0:
		return nil, unsent(req, fmt.Errorf("httplimit: Patience is negative: %v", t.Patience))
	case req.URL == nil:
		return nil, unsent(req, errors.New("httplimit: the request has no URL"))
	case t.Base == nil && t.fallback.cameBack(req):
		return t.fallback.RoundTrip(req)
	}
	x := &exchange{transport: t, origin: t.origins.enter(originOf(req.URL), t.NewLimiter, t.Patience), given: req, next: *req}
	defer t.origins.leave(x.origin)
	cfg := engine.Config{Insists: true}
	cfg.Policy = retry.Policy{Retries: cmp.Or(t.MaxTries, 1+retry.Retries) - 1, Patience: t.Patience, MayDrop: true}
	e := cfg.Do(req.Context(), x.origin.gate(), engine.Lone{Try: x.try, Again: x.rewind})
	switch {
	case x.resp != nil:
		return x.resp, nil
	case x.sent:
		return nil, cmp.Or(x.cancelled(e), e.Err)
	}
	return nil, unsent(&x.next, e.Err)
}

// An exchange is the tries of one request.
type exchange struct {
	transport *Transport
	origin    *origin
	given     *http.Request
	next      http.Request   // with the body for the next try
	sent      bool           // Base has had that body
	resp      *http.Response // of the last try, unless another follows
	err       error          // of Base, likewise
}

// cancelled returns Base's own error, if the context ended during the last try.
func (x *exchange) cancelled(e retry.Ending) error {
	if e.Cancelled() {
		return x.err
	}
	return nil
}

// try sends the request. It leaves the place to the response's body, if there is one.
func (x *exchange) try(ctx context.Context, place *gate.Place) error {
	t, req := x.transport, x.next.WithContext(ctx)
	x.sent = true
	resp, err := t.base().RoundTrip(req) //nolint:bodyclose // The caller closes it, or rewind does.
	if x.err = err; err == nil {
		if x.resp = resp; resp.Request == req {
			resp.Request = x.given
		}
		err = t.refusal(resp)
	}
	switch {
	case err != nil && !repeatable(x.given):
		return retry.Last(err)
	case err != nil:
		return err
	case hasBody(req, resp):
		o := t.origins.enter(x.origin.name, t.NewLimiter, t.Patience) // for the body
		keepUntilRead(ctx, resp, place, func() { t.origins.leave(o) })
		return engine.ErrPlaceTaken
	case outcome(resp.StatusCode) == gate.Failure:
		return errServer
	}
	return nil
}

// rewind readies the next try, and reports whether it could.
func (x *exchange) rewind() bool {
	if sendsBody(x.given) {
		var err error
		if x.next.Body, err = x.given.GetBody(); err != nil {
			return false
		}
	}
	if x.resp != nil {
		discard(x.resp.Body)
	}
	x.resp, x.err, x.sent = nil, nil, false
	return true
}

func (t *Transport) refusal(resp *http.Response) error {
	tell := t.Refused
	if tell == nil {
		tell = Refused
	}
	if after, refused := tell(resp); refused {
		return retry.Mark(fmt.Errorf("httplimit: the server refuses requests with status %d", resp.StatusCode), after)
	}
	return nil
}

// CloseIdleConnections closes Base's idle connections, if Base has a method of this name.
func (t *Transport) CloseIdleConnections() {
	if base, ok := t.base().(interface{ CloseIdleConnections() }); ok {
		base.CloseIdleConnections()
	}
}

func (t *Transport) base() http.RoundTripper {
	if t.Base != nil {
		return t.Base
	}
	return &t.fallback
}

// repeatable follows net/http, for which a key with no value counts too.
func repeatable(req *http.Request) bool {
	if sendsBody(req) && req.GetBody == nil {
		return false
	}
	switch req.Method {
	case "", http.MethodGet, http.MethodHead, http.MethodOptions, http.MethodTrace:
		return true
	}
	_, key := req.Header["Idempotency-Key"]
	_, xKey := req.Header["X-Idempotency-Key"]
	return key || xKey
}

func sendsBody(req *http.Request) bool { return req.Body != nil && req.Body != http.NoBody }

// unsent closes req's body, as a RoundTripper must even when it fails, and returns err.
func unsent(req *http.Request, err error) error {
	if req.Body != nil {
		_ = req.Body.Close()
	}
	return err
}
