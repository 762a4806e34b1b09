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

// A Transport is an [http.RoundTripper] that limits the requests in flight to each
// origin. A request waits for a place until its context ends, and holds it until
// the response's body is read to its end or closed, or that context ends. An empty
// body, a 101 and a refusal hold none; see the package's notes on streams.
//
// A refusal counts as [stride.Overloaded]: the limit falls, and a wait that it asks for
// pauses the whole origin. Any other 5xx is a failure. A refused request is repeated if it
// is a GET, HEAD, OPTIONS or TRACE or has an Idempotency-Key or X-Idempotency-Key,
// and it has no body or has GetBody. After the last try, or if the wait is beyond a minute
// and Patience, or beyond the context's deadline, the caller gets the response as it came.
//
// Once an origin has refused everything for Patience, each request gets one try. While a
// pause that it asked for is then in force, requests fail unsent, but for one a minute.
// Their error matches [stride.ErrOverloaded].
//
// [http.Client.Timeout] includes the wait for a place. A request that has waited for a quarter
// of its time raises the limit, up to its ceiling and unless more at once has been seen not to
// help. Beyond that, start requests with [stride.Each], and give that a [stride.Timeout].
//
// The zero value is ready for use. A Transport is safe for concurrent use. Its
// fields must not change, and it must not be copied, after first use.
type Transport struct {
	// Base makes each try. If it is nil, that is http.DefaultTransport, unless the request
	// then comes back here. Of an *http.Transport it uses a copy that keeps an idle
	// connection for every place.
	//
	// Set Base if http.DefaultTransport is to wrap this Transport. Otherwise the first requests
	// pass through the wrapper again, and without end if it drops their context.
	Base http.RoundTripper

	// NewLimiter returns the limiter for an origin such as "https://example.com:443".
	// It may be called from many goroutines, and again for an origin that was
	// forgotten: one idle for 90 seconds plus Patience, or longer than 4,096 others. If it
	// is nil or returns nil, the origin gets a self-sizing limiter.
	NewLimiter func(origin string) *stride.Limiter

	// MaxTries is the most times that a request is sent. 0 means 9.
	MaxTries int

	// Patience is as [stride.Patience] says. 0 means about 2.5 seconds.
	Patience time.Duration

	// Refused tells refusals from other responses. If it is nil, that is the function [Refused].
	// It may be called from many goroutines. If it reads the body, it must put one back.
	Refused func(*http.Response) (retryAfter time.Duration, refused bool)

	fallback defaultBase
	origins  origins
}

// RoundTrip sends req once it has a place, and again while it is refused. If its
// context ends while it waits, RoundTrip returns the cause.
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

// CloseIdleConnections calls that method of Base, if it has one.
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
