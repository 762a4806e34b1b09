package stride

import (
	"context"

	"github.com/stride-go/stride/internal/pool"
)

var (
	// ErrFull is what TrySubmit returns when the pool has no room.
	ErrFull = pool.ErrFull
	// ErrClosed is what a pool answers to new tasks once Shutdown has begun.
	ErrClosed = pool.ErrClosed
)

// A Pool runs tasks in the background, on goroutines that it reuses. It sizes
// itself unless an option says otherwise. Workers start on demand and leave after
// a second without work, so an idle pool has no goroutine.
//
// A task's error goes to [OnError], or else to slog.Default(), and stops nothing.
// A panic ends the program, as it would under go, unless [Recover] is set.
// runtime.Goexit counts as a failure.
//
// A task that returns with its thread locked leaves it locked for the worker's next
// tasks, so pair each runtime.LockOSThread with an unlock, or end with runtime.Goexit.
//
// A Pool must be made by [NewPool], and is safe for concurrent use. Make it inside
// the synctest bubble that uses it, and shut it down there.
type Pool struct{ pool pool.Pool }

// NewPool returns a pool. It starts nothing until a task is submitted.
func NewPool(opts ...Option) *Pool {
	p := new(Pool)
	p.pool.Init(configure("NewPool", buffers, opts))
	return p
}

// Submit queues task, and waits for room if [Buffer] is full. If it returns nil
// the task runs, once, and otherwise never. Tasks start in the order in which they
// were accepted, and never on the submitter's goroutine. The call of Submit happens
// before the task starts.
//
// ctx bounds only the wait, whose end returns the cause. The task's context has
// ctx's values but the pool's cancellation, so a task outlives its request.
//
// Given the context of one of the pool's running tasks, Submit does not wait but
// goes past Buffer, and works during Shutdown until that cancels the tasks.
// Any other task that runs on the pool's [Limiter] goes past Buffer too.
func (p *Pool) Submit(ctx context.Context, task func(context.Context) error) error {
	need("Submit", "task", task != nil)
	return p.pool.Submit(ctx, task, true)
}

// TrySubmit is like [Pool.Submit], but returns [ErrFull] if there is no room.
func (p *Pool) TrySubmit(ctx context.Context, task func(context.Context) error) error {
	need("TrySubmit", "task", task != nil)
	return p.pool.Submit(ctx, task, false)
}

// Shutdown refuses new tasks, wakes waiting submitters with [ErrClosed], and
// returns nil when every accepted task has returned and every worker has gone.
//
// If ctx ends first, Shutdown cancels the tasks' context and returns the cause.
// Queued tasks still run, with that context and without [Rate] or retries, so that
// their clean-up happens. It may be called again, and from many goroutines. Given
// a running task's context, it begins the shutdown and returns an error.
// Shutdown lends no place, so do not wait for it in a task on the pool's [Limiter].
func (p *Pool) Shutdown(ctx context.Context) error { return p.pool.Shutdown(ctx) }

// Stats describes this pool's tasks. Limit and Reason are those of its limiter.
// Waiting counts the tasks that are queued, or paused after [Overloaded].
func (p *Pool) Stats() Stats { return Stats(p.pool.Stats()) }
