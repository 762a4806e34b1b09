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

// A Handler lets a limited number of requests into Next at once. The others wait,
// first come first served, and are then refused with 503 and Retry-After. So are
// those whose context ends first, and at once those that find 1,024 others waiting,
// or four times the limit if that is more.
//
// It refuses only at the limiter's ceiling, or once more at once has been seen not
// to help. Until then a request raises the limit when it has waited for MaxWait, a
// second, or half the time to its deadline.
//
// The request's context carries its place, so Next may use the same limiter. A 5xx
// or a panic is a failure. Flush, Hijack and [http.ResponseController] work as they
// did. Hijacking gives the place back, as do long-lived streams and slow
// clients; see the package's notes on streams.
//
// Next gets a copy of the request. Once Next returns, middleware around the Handler sees
// the Pattern that a ServeMux has set, but not its path values. A body that
// [http.MaxBytesReader] refuses before the header is written closes an HTTP/1 connection.
// So does a 413, and so may a body that Next stops reading at a length of its choice.
//
// A Handler is safe for concurrent use. Its fields must not change, and it must
// not be copied, after first use.
type Handler struct {
	Next http.Handler

	// Limiter counts the places. If it is nil, the Handler has a self-sizing one.
	Limiter *stride.Limiter

	// MaxWait is the longest wait for a place. 0 means 100 ms, and a negative
	// value that no request waits. Once a request has waited that long in vain,
	// the others wait for only a quarter of it, until the queue has emptied.
	MaxWait time.Duration

	own      stride.Limiter
	waiting  atomic.Int64
	standing atomic.Bool // a request has waited for MaxWait in vain, and the queue has not emptied since
}

// ServeHTTP calls Next once the request has a place, or refuses it.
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
