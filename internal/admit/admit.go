// Package admit decides which requests a server lets in, and which it refuses for now.
package admit

import (
	"cmp"
	"context"
	"sync/atomic"
	"time"

	"github.com/stride-go/stride/internal/gate"
)

const (
	// RetryAfter is the wait to ask of a client whose request was refused.
	RetryAfter = time.Second

	defaultMaxWait = 100 * time.Millisecond
	// insistAfter is how long a request waits before it raises the limit, if
	// its longest wait and its deadline allow for that.
	insistAfter = time.Second
	// standingShare divides the longest wait while the queue stands. A queue that never
	// empties absorbs no burst and only adds delay; a short one keeps the places busy.
	standingShare = 4
	// The requests that may wait are the greater of leastWaiting, which holds a
	// burst in a few tens of MiB, and waitingRounds times the limit.
	leastWaiting, waitingRounds = 1024, 4
)

// A Queue is the requests that wait to get into one server. The zero value is empty.
type Queue struct {
	waiting  atomic.Int64
	standing atomic.Bool // a request has waited in vain, and the queue has not emptied since
}

// A Request is one request's claim on a place. Once it is admitted, the work runs under its
// Context, and must end with its Release.
type Request struct {
	gate.Waiter
	user gate.User
}

// Admit reports whether r got a place of g, or else is to be refused. It has the priority of ctx.
// A maxWait of 0 means 100 ms, and a negative one that r does not wait.
func (q *Queue) Admit(ctx context.Context, r *Request, g *gate.Gate, tenant string, maxWait time.Duration) bool {
	if ctx.Err() != nil {
		return false
	}
	r.user.Class.Tenant, r.Sheds = tenant, true
	answered := r.Enter(ctx, g, &r.user)
	if answered != nil {
		q.await(ctx, &r.Waiter, answered, cmp.Or(maxWait, defaultMaxWait))
	}
	if answered == nil || r.Held() && ctx.Err() == nil {
		return true
	}
	r.Abandon()
	return false
}

// await returns once w has been answered, or has waited for long enough.
//
// A request waits before it insists. If each did so on arrival, a flood would take
// the limit to the ceiling before the first requests could show the harm.
func (q *Queue) await(ctx context.Context, w *gate.Waiter, answered <-chan struct{}, maxWait time.Duration) {
	defer func() {
		if q.waiting.Add(-1) == 0 {
			q.standing.Store(false)
		}
	}()
	crowded := int(q.waiting.Add(1)) > max(leastWaiting, waitingRounds*w.Gate.Limit())
	if maxWait < 0 || crowded && !w.Displace() {
		w.Insist()
		return
	}
	insistAt := insistAfter
	if deadline, ok := ctx.Deadline(); ok {
		insistAt = min(insistAt, max(time.Until(deadline)/2, time.Millisecond))
	}
	short := max(maxWait/standingShare, 1)
	for began, waited := time.Now(), time.Duration(0); waited < maxWait; {
		select {
		case <-answered:
			return
		case <-ctx.Done():
			return
		case <-time.After(min(short, maxWait-waited, insistAt-waited%insistAt)):
		}
		waited = time.Since(began)
		if q.standing.Load() {
			if waited >= short && !w.Outranks() {
				return
			}
		} else if waited >= min(maxWait, insistAt) && w.Insist() {
			return
		}
	}
	q.standing.Store(true)
}
