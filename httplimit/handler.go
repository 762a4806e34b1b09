package httplimit

import (
	"cmp"
	"net/http"
	"strconv"
	"time"

	"github.com/stride-go/stride"
	"github.com/stride-go/stride/internal/admit"
	"github.com/stride-go/stride/internal/gate"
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
// Waiting requests are let in by priority, then by tenant, and then by order of arrival. Middleware
// around the Handler sets the priority, with [stride.WithPriority] on the request's context. So
// the lowest priority and the busiest tenant are refused first. A request asks for a higher limit after
// MaxWait, after a second, or halfway to its deadline, whichever comes first.
//
// Up to 1,024 requests may wait, or four times the limit if that is more. A further one takes
// the place of one that it outranks. If there is none, it is refused at once, unless the limit can be raised for it.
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
// The server closes an HTTP/1 connection if Next answers with 413, or with another error after
// it has read only a part of the request's body, as when [http.MaxBytesReader] rejects it.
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
	// a quarter of MaxWait, unless they outrank others, and their waiting does not raise the limit.
	MaxWait time.Duration

	// Tenant, if it is not nil, says whose request r is. Within one priority, the tenant with the
	// fewest requests running goes first, so the others get past a flood from one. They are still refused
	// if no place frees within MaxWait. Take the name from something that clients cannot choose freely. It may be called from many goroutines.
	Tenant func(r *http.Request) string

	own   stride.Limiter
	queue admit.Queue
}

// ServeHTTP waits until the limit allows another request and calls Next, or else answers with 503.
func (h *Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if h.Next == nil {
		panic("httplimit: Handler.Next is nil")
	}
	ctx, out := r.Context(), &response{ResponseWriter: w}
	tenant := ""
	if h.Tenant != nil {
		tenant = h.Tenant(r)
	}
	if !h.queue.Admit(ctx, &out.request, (*gate.Gate)(cmp.Or(h.Limiter, &h.own)), tenant, h.MaxWait) {
		// Also if ctx has ended: after a deadline, silence would be sent as 200.
		w.Header().Set("Retry-After", strconv.Itoa(int(admit.RetryAfter/time.Second)))
		http.Error(w, "The server is overloaded.", http.StatusServiceUnavailable)
		return
	}
	out.place = &out.request.Place
	in := r.WithContext(out.request.Context())
	if in.Body != nil && in.ContentLength != 0 {
		in.Body = &upload{in.Body, out}
	}
	returned := false
	defer func() {
		out.release(out.verdict(ctx, returned))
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
