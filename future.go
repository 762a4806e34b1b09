package stride

import (
	"context"

	"github.com/stride-go/stride/internal/pool"
)

// A Future is the result of a task, once it has one.
type Future[R any] struct{ future pool.Future[R] }

// Async submits fn to p as [Pool.Submit] does, and returns its future. fn's
// context is also cancelled with ctx until fn returns, and fn is skipped if ctx is
// done before it starts. Its error, or the refusal to queue it, goes to the future alone.
func Async[R any](ctx context.Context, p *Pool, fn func(context.Context) (R, error)) *Future[R] {
	need("Async", "p", p != nil)
	need("Async", "fn", fn != nil)
	f := new(Future[R])
	f.future.Start(ctx, &p.pool, fn)
	return f
}

// Wait returns what the task returned, or the cause if ctx is done first. It may
// be called many times, and from many goroutines.
//
// Given the context of a running task, it lends that task's place to each try of
// the future, ahead of the queue. So tasks may await tasks at any limit. A task on
// the pool's [Limiter] that is not the pool's own lends only while the pool runs
// fewer than its [Workers] or [MaxWorkers]. So pools that each have their own limit
// must await each other in one order, as locks are taken.
func (f *Future[R]) Wait(ctx context.Context) (R, error) { return f.future.Wait(ctx) }
