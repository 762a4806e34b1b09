package stride

import (
	"context"

	"github.com/stride-go/stride/internal/pool"
)

var (
	// ErrFull is returned by [Pool.TrySubmit] and [Limiter.TryDo] when there is no room.
	ErrFull = pool.ErrFull
	// ErrClosed is returned for a task that is submitted after [Pool.Shutdown]
	// has begun. The error of [Sink.Send] after Close matches it too.
	ErrClosed = pool.ErrClosed
)

// A Pool runs tasks in the background, on goroutines that it reuses. Use it for
// work that outlives the request that started it:
//
//	pool := stride.NewPool()
//	err := pool.Submit(ctx, sendReceipt) // for each task
//	err = pool.Shutdown(ctx)             // when the program ends
//
// It finds its own limit unless an option sets one. Workers start when they are
// needed and exit after a second without work, so an idle pool has no
// goroutine.
//
// A task's error does not stop the pool. It goes to [OnError], or is logged
// with slog.Default() if that option is not set. A panic ends the program, as
// it would in any goroutine, unless [Recover] is set. runtime.Goexit counts as
// a failure.
//
// A task that calls runtime.LockOSThread must unlock the thread or end with
// runtime.Goexit. Otherwise the worker's later tasks run on the locked thread.
//
// A Pool must be made by [NewPool], and is safe for concurrent use. In a
// synctest test, make it and shut it down inside the bubble that uses it.
type Pool struct{ pool pool.Pool }

// NewPool returns a pool. It starts nothing until a task is submitted.
func NewPool(opts ...Option) *Pool {
	p := new(Pool)
	p.pool.Init(configure("NewPool", buffers, opts))
	return p
}

// Submit adds task to the pool's queue, and waits for room if the queue is
// full; see [Buffer]. If Submit returns nil the task will run, and otherwise it
// never does. Tasks start in the order in which they were accepted, and never
// on the caller's goroutine. A task sees all that its caller wrote before
// Submit.
//
// If ctx is done before the task is accepted, Submit returns
// context.Cause(ctx). After that, cancelling ctx has no effect. The task's
// context has the values of ctx, but only [Pool.Shutdown] or a [Timeout]
// cancels it.
//
// A task may submit more tasks, if it passes on its own context. Submit then
// accepts them even if the queue is full, because waiting could deadlock. It
// also accepts them during Shutdown, until that cancels the tasks. Any other
// task that shares the pool's [Limiter] may overfill the queue too, but not
// during Shutdown.
func (p *Pool) Submit(ctx context.Context, task func(context.Context) error) error {
	need("Submit", "task", task != nil)
	return p.pool.Submit(ctx, task, true)
}

// TrySubmit is like [Pool.Submit], but returns [ErrFull] at once if there is no
// room.
func (p *Pool) TrySubmit(ctx context.Context, task func(context.Context) error) error {
	need("TrySubmit", "task", task != nil)
	return p.pool.Submit(ctx, task, false)
}

// Shutdown stops the pool from accepting tasks, and waits until every accepted
// task has returned and every worker has exited. Calls of Submit that were
// waiting for room return [ErrClosed]. Shutdown may be called again, and from
// many goroutines.
//
// If ctx ends first, Shutdown cancels the tasks' context and returns
// context.Cause(ctx). The queued tasks still run, so that they can clean up.
// They get the cancelled context, do not wait for [Rate], and are not retried.
//
// A task cannot wait for its own pool. Given the context of one of the pool's
// running tasks, Shutdown begins the shutdown and returns an error. Do not call
// it from another task that shares the pool's [Limiter] either: that task
// counts against the limit while it waits, which can deadlock.
func (p *Pool) Shutdown(ctx context.Context) error { return p.pool.Shutdown(ctx) }

// Stats returns the pool's current state. The counts cover only this pool's
// tasks, but Limit and Reason come from its limiter, which may be shared.
// Waiting counts the tasks that are queued or waiting for a retry.
func (p *Pool) Stats() Stats { return Stats(p.pool.Stats()) }
