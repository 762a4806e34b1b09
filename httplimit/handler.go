package httplimit

import (
	"cmp"
	"context"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/stride-go/stride"
	"github.com/stride-go/stride/internal/gate"
)

const (
	defaultMaxWait = 100 * time.Millisecond
	// insistAfter is how long a request waits before it raises the limit, if
	// MaxWait and its deadline allow for that.
	insistAfter = time.Second
	// standingShare divides MaxWait while the queue stands. A queue that never
	// empties absorbs no burst and only adds delay; a short one keeps the places busy.
	standingShare = 4
	// The requests that may wait are the greater of leastWaiting, which holds a
	// burst in a few tens of MiB, and waitingRounds times the limit.
	leastWaiting, waitingRounds = 1024, 4
)

// A Handler protects Next from overload by limiting how many requests it serves at once.
//
//	limited := &httplimit.Handler{Next: mux}
//
// Suppose that the limit is 32 and a 33rd request arrives. It waits for one of the others
// to finish. If none does within 100 ms, the Handler raises the limit and lets it in. But
// if the limit is at its maximum, or the limiter has seen that more requests at once do not
// help, the request is refused with 503 and "Retry-After: 1".
//
// The limiter learns from how long requests take and from how many fail. A 5xx response or
// a panic counts as a failure, and the panic passes through unchanged. Long-lived streams
// and slow clients stop counting against the limit; see the package documentation.
//
// # Waiting
//
// Waiting requests are let in by order of arrival. A request asks for a higher limit after
// MaxWait, after a second, or halfway to its deadline, whichever comes first.
//
// Up to 1,024 requests may wait, or four times the limit if that is more. A further one is
// refused at once, unless the limit can be raised for it.
//
// A request whose context ends leaves the queue and gets the 503. That includes one whose
// client has gone, though over HTTP/1.1 net/http notices this only if the request has no body.
//
// # Working with other handlers
//
// Next may use the same Limiter for its own work, if it passes on the request's context.
// Flush, Hijack and [http.ResponseController] work as usual.
//
// Next gets a copy of the request. After Next returns, middleware around the Handler can
// read the Pattern that a ServeMux has set, but not the path values.
//
// The server closes an HTTP/1 connection if [http.MaxBytesReader] rejects the request's
// body before the response's header is written. Behind a Handler it also does so after any
// 413, and may do so if Next reads only a fixed amount of the body.
//
// A Handler is safe for concurrent use. Do not copy it or change its fields after first use.
type Handler struct {
	// Next serves the requests that are let in. ServeHTTP panics if it is nil.
	Next http.Handler

	// Limiter holds the limit. If it is nil, the Handler uses one of its own, with the
	// default bounds. Set it to choose other bounds, or to read its Stats.
	Limiter *stride.Limiter

	// MaxWait is the longest that a request waits to be let in. Zero means 100 ms, and a
	// negative value means that no request waits.
	//
	// When a request is refused after waiting that long, the server is overloaded, and a long
	// queue would only add delay. So until the queue has emptied, requests wait for only
	// a quarter of MaxWait, and their waiting does not raise the limit.
	MaxWait time.Duration

	own      stride.Limiter
	waiting  atomic.Int64
	standing atomic.Bool // a request has waited for MaxWait in vain, and the queue has not emptied since
}

// ServeHTTP waits until the limit allows another request and calls Next, or else answers with 503.
func (h *Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if h.Next == nil {
		panic("httplimit: Handler.Next is nil")
	}
	ctx, out := r.Context(), &response{ResponseWriter: w}
	if !h.admit(ctx, &out.waiter, &out.user) {
		// Also if ctx has ended: after a deadline, silence would be sent as 200.
		w.Header().Set("Retry-After", "1")
		http.Error(w, "The server is overloaded.", http.StatusServiceUnavailable)
		return
	}
	out.place = &out.waiter.Place
	in := r.WithContext(out.waiter.Context())
	if in.Body != nil && in.ContentLength != 0 {
		in.Body = &upload{in.Body, out}
	}
	returned := false
	defer func() {
		out.release(out.verdict(ctx, returned))
		if returned && out.status == 0 {
			out.closeIfTooLarge(0)
		}
		if in.Pattern != r.Pattern {
			r.Pattern = in.Pattern // A ServeMux sets it for the middleware around it.
		}
		if form := in.MultipartForm; form != nil && form != r.MultipartForm {
			_ = form.RemoveAll() // The server would, but it does not see our copy of the request.
		}
	}()
	h.Next.ServeHTTP(out.writer(), in)
	returned = true
}

// admit reports whether w got a place, or else the request is to be refused.
func (h *Handler) admit(ctx context.Context, w *gate.Waiter, u *gate.User) bool {
	if ctx.Err() != nil {
		return false
	}
	granted := w.Enter(ctx, (*gate.Gate)(cmp.Or(h.Limiter, &h.own)), u)
	if granted == nil || h.await(ctx, w, granted) && ctx.Err() == nil {
		return true
	}
	w.Abandon()
	return false
}

// await reports whether the place came in time.
//
// A request waits before it insists. If each did so on arrival, a flood would take
// the limit to the ceiling before the first requests could show the harm.
func (h *Handler) await(ctx context.Context, w *gate.Waiter, granted <-chan struct{}) bool {
	defer func() {
		if h.waiting.Add(-1) == 0 {
			h.standing.Store(false)
		}
	}()
	maxWait, insistAt := cmp.Or(h.MaxWait, defaultMaxWait), insistAfter
	if int(h.waiting.Add(1)) > max(leastWaiting, waitingRounds*w.Gate.Limit()) || maxWait < 0 {
		return w.Insist()
	}
	if deadline, ok := ctx.Deadline(); ok {
		insistAt = min(insistAt, max(time.Until(deadline)/2, time.Millisecond))
	}
	short := max(maxWait/standingShare, 1)
	for began, waited := time.Now(), time.Duration(0); waited < maxWait; {
		select {
		case <-granted:
			return true
		case <-ctx.Done():
			return false
		case <-time.After(min(short, maxWait-waited, insistAt-waited%insistAt)):
		}
		waited = time.Since(began)
		if h.standing.Load() && waited >= short {
			return closed(granted)
		}
		if waited >= min(maxWait, insistAt) && w.Insist() {
			return true
		}
	}
	h.standing.Store(true)
	return false
}

func closed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
