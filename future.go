package stride

import (
	"context"

	"github.com/stride-go/stride/internal/pool"
)

// A Future holds the result of a task that was started with [Async].
type Future[R any] struct{ future pool.Future[R] }

// Async submits fn to p, and returns a Future for its result. Like
// [Pool.Submit], it waits if the pool's queue is full.
//
// Unlike a task from Submit, fn is tied to ctx. It is skipped if ctx is done
// before it starts, and its context is cancelled if ctx ends while it runs. Its
// error goes only to [Future.Wait], and not to [OnError] or the log. If fn
// could not be queued, Wait returns the reason.
func Async[R any](ctx context.Context, p *Pool, fn func(context.Context) (R, error)) *Future[R] {
	need("Async", "p", p != nil)
	need("Async", "fn", fn != nil)
	f := new(Future[R])
	f.future.Start(ctx, &p.pool, fn)
	return f
}

// Wait waits for the task and returns what it returned. If ctx is done first,
// it returns context.Cause(ctx). It may be called many times, and from many
// goroutines.
//
// One task of a pool may wait for another, even at a limit of 1, if it passes
// its own context to Wait. Each attempt of the awaited task then skips the
// queue, and the two tasks count as one against the limit.
//
// A task outside the pool can wait in the same way if it uses the pool's
// [Limiter], unless the pool has reached its [Workers] or [MaxWorkers]. So two
// pools that each have a limit of their own can deadlock if each waits for the
// other. Let the waiting go in one direction only.
func (f *Future[R]) Wait(ctx context.Context) (R, error) { return f.future.Wait(ctx) }
