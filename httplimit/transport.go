package httplimit

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/stride-go/stride"
	"github.com/stride-go/stride/internal/engine"
	"github.com/stride-go/stride/internal/gate"
	"github.com/stride-go/stride/internal/keyed"
	"github.com/stride-go/stride/internal/retry"
)

// A Transport is an [http.RoundTripper] that sends each server as many requests as it can
// take, and sends a request again if the server answers that it is busy.
//
//	client := &http.Client{Transport: new(httplimit.Transport)}
//
// Each origin, which is a scheme, host and port, has a limiter of its own. The limiter finds
// out how many requests the server takes at once, or how many a second. A request beyond
// the limit waits for its turn, or until its context ends. [stride.WithPriority] lets it go first.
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
// waits for two seconds, and then sends the GET again. The caller sees only the last response.
//
// Such an answer is called a refusal, and [Refused] says which responses are refusals. They follow
// the rules of [stride.Overloaded]. Any other 5xx response counts as a failure, and the request is
// not sent again. Any other 4xx response is no sign that more requests at once would be safe.
//
// A wait that comes with a 429 or a 403 holds back only the requests with the same Authorization
// header, so that one user's spent quota stops nobody else. The Transport keeps only a hash of that
// header. Any other wait holds back all requests to the origin.
//
// A refused request is sent again only if that is safe. It must be a GET, HEAD, OPTIONS, TRACE, PUT or
// DELETE, or have an Idempotency-Key or X-Idempotency-Key header. If it has a body, it must
// also have GetBody.
//
// On its own, a request is sent up to nine times, within a few seconds. If its context is that of a task of
// [stride.Each], a [stride.Pool] or their like, it has that call's patience, which is two minutes by default.
//
// The caller gets the refusal as an ordinary response, with a nil error, when:
//
//   - the request is not safe to send again, or has used up its tries or its patience;
//   - the server asks for a longer wait than the request can sit out; see [stride.Overloaded];
//   - the wait would pass the request's deadline.
//
// A request that finds such a wait already under way fails without being sent, with an error that
// matches [stride.ErrOverloaded]. One request a minute still goes out, to see whether the server is back.
//
// # Timeouts
//
// Use the field Timeout. [http.Client.Timeout] and [stride.Timeout] include the time that a request waits for
// its turn or for the end of a pause, so a request fails if the server asks for a longer wait than that.
//
// When a request has waited for a quarter of the time to its deadline, the Transport raises the limit to let it go.
// It does not if the limit is at its maximum, or if the limiter has seen that more requests at once do not help.
//
// The zero value is ready for use. A Transport is safe for concurrent use. Do not copy it
// or change its fields after first use.
type Transport struct {
	// Base sends the requests. If it is nil, http.DefaultTransport does, even if a mock or a
	// tracer has replaced it. If http.DefaultTransport is an *http.Transport, a copy of it is
	// used, which keeps as many idle connections as one call may have workers (see stride.MaxWorkers).
	//
	// Set Base if you replace http.DefaultTransport with a wrapper around this Transport.
	// Otherwise the first requests pass through the wrapper again before the Transport notices
	// the loop, and it never notices if the wrapper drops their context.
	Base http.RoundTripper

	// NewLimiter returns the limiter for an origin such as "https://example.com:443". If it is
	// nil or returns nil, the origin gets a limiter with the default bounds. It may be called
	// from many goroutines.
	//
	// The Transport forgets an origin that has been idle for 90 seconds and is not paused, and
	// remembers at most 16,384 idle ones. It calls NewLimiter again if it needs a forgotten one.
	NewLimiter func(origin string) *stride.Limiter

	// MaxTries, if it is not zero, is the most times that a request is sent.
	MaxTries int

	// Patience is how long to keep trying an origin that refuses everything. Zero means that of
	// the task that sends the request, or else about 2.5 seconds. See [stride.Patience].
	Patience time.Duration

	// Timeout, if it is not zero, limits each try, from when it is sent until its response's body has been
	// read. Waiting for a turn or between tries does not count. A try that runs out of time fails with an
	// error that matches [context.DeadlineExceeded], and is not repeated.
	Timeout time.Duration

	// Refused reports whether a response means that the server is busy, and how long to wait.
	// If it is nil, the function [Refused] is used. It may be called from many goroutines.
	// If it reads the response's body, it must replace the body so that the caller can read it too.
	Refused func(*http.Response) (retryAfter time.Duration, refused bool)

	fallback defaultBase
	origins  keyed.Set
}

// RoundTrip waits until the limit allows another request, sends req, and sends it again if it
// is refused. If req's context ends during a wait, RoundTrip returns the context's cause.
func (t *Transport) RoundTrip(req *http.Request) (*http.Response, error) {
	switch {
	case t.MaxTries < 0:
		return nil, unsent(req, fmt.Errorf("httplimit: MaxTries is negative: %d", t.MaxTries))
	case t.Patience < 0:
		return nil, unsent(req, fmt.Errorf("httplimit: Patience is negative: %v", t.Patience))
	case t.Timeout < 0:
		return nil, unsent(req, fmt.Errorf("httplimit: Timeout is negative: %v", t.Timeout))
	case req.URL == nil:
		return nil, unsent(req, errors.New("httplimit: the request has no URL"))
	case t.Base == nil && t.fallback.passes(req) > 0:
		return t.fallback.RoundTrip(req)
	}
	x := &exchange{transport: t, origin: originOf(req.URL), given: req, next: *req}
	origin := t.origins.Enter(x.origin)
	defer origin.Leave()
	cfg := engine.Config{Insists: true}
	cfg.Policy = retry.Policy{Retries: t.MaxTries - 1, Patience: t.Patience, MayDrop: true}
	account := retry.AccountOf(req.Header.Get("Authorization"))
	e := cfg.Do(req.Context(), origin.Gate(t.newGate), engine.Lone{Account: account, Try: x.try, Again: x.rewind})
	switch {
	case x.resp != nil:
		return x.resp, nil
	case x.sent:
		return nil, cmp.Or(x.cancelled(e), e.Err)
	}
	return nil, unsent(&x.next, e.Err)
}

func (t *Transport) newGate(origin any) *gate.Gate {
	if t.NewLimiter == nil {
		return nil
	}
	return (*gate.Gate)(t.NewLimiter(origin.(string)))
}

func (t *Transport) refusal(resp *http.Response) error {
	tell := t.Refused
	if tell == nil {
		tell = Refused
	}
	if after, refused := tell(resp); refused {
		err := retry.Mark(fmt.Errorf("httplimit: the server refuses requests with status %d", resp.StatusCode), after)
		if resp.StatusCode == http.StatusTooManyRequests || resp.StatusCode == http.StatusForbidden {
			return retry.Own(err)
		}
		return err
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
