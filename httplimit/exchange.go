package httplimit

import (
	"context"
	"errors"
	"io"
	"net/http"

	"github.com/stride-go/stride/internal/engine"
	"github.com/stride-go/stride/internal/gate"
	"github.com/stride-go/stride/internal/retry"
)

var errServer = errors.New("httplimit: the server failed")

// An exchange is the tries of one request.
type exchange struct {
	transport *Transport
	origin    string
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
	t, cancel := x.transport, context.CancelFunc(nil)
	if t.Timeout > 0 {
		ctx, cancel = context.WithTimeout(ctx, t.Timeout)
	}
	req := x.next.WithContext(ctx)
	resp, err := t.base().RoundTrip(req) //nolint:bodyclose // The caller closes it, or rewind does.
	x.sent, x.err = true, err
	if cancel != nil && err == nil && hasBody(req, resp) {
		resp.Body = timedBody{resp.Body, cancel}
	} else if cancel != nil {
		defer cancel()
	}
	if err == nil {
		x.resp = resp
		if resp.Request == req {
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
		keepUntilRead(ctx, resp, place, t.origins.Enter(x.origin).Leave)
		return engine.ErrPlaceTaken
	case outcome(resp.StatusCode) == gate.Failure:
		return errServer
	case outcome(resp.StatusCode).NoSample:
		place.Untime()
	}
	return nil
}

// A timedBody frees the timer of its try when it is closed.
type timedBody struct {
	io.ReadCloser
	cancel context.CancelFunc
}

func (b timedBody) Close() error {
	defer b.cancel()
	return b.ReadCloser.Close()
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

// repeatable follows RFC 9110, 9.2.2, and net/http, for which a key with no value counts too.
func repeatable(req *http.Request) bool {
	if sendsBody(req) && req.GetBody == nil {
		return false
	}
	switch req.Method {
	case "", http.MethodGet, http.MethodHead, http.MethodOptions, http.MethodTrace, http.MethodPut, http.MethodDelete:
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
