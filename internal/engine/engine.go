// Package engine runs tasks in the places of a gate. It times them, awaits Rate,
// applies Timeout, repeats refused tries and catches panics.
//
// An Engine does that on a crew of workers, for the tasks of a Shape. Config.Do
// does it for one task on the caller's goroutine.
package engine

import (
	"container/list"
	"context"
	"sync/atomic"

	"github.com/stride-go/stride/internal/catch"
	"github.com/stride-go/stride/internal/crew"
	"github.com/stride-go/stride/internal/gate"
	"github.com/stride-go/stride/internal/retry"
)

// A Shape is what makes one call differ from another: where its tasks come from,
// and where their results go.
type Shape[T any] interface {
	// Take removes the next task, if there is one.
	Take(r *Runner) (Task[T], bool)
	// Ready reports whether Take would find a task.
	Ready() bool
	// Waiting is the number of items that wait. It takes no lock.
	Waiting() int
	// Run makes one try.
	Run(ctx context.Context, item T) error
	// End is called once for each task that was taken, unless the engine is
	// stopped. The Ending is nil for a success.
	End(item T, e *retry.Ending)
}

// A Burster is a Shape that runs quick tasks in a loop of its own, because the
// engine's indirect calls would take twice as long as such a task does.
type Burster[T any] interface {
	// RunBurst takes and runs tasks while r.More(), and may stop sooner. For each it sets
	// *item and calls r.Begin. After a success it calls r.Succeeded, and does what End
	// would. It returns the first error, and leaves that task to the engine.
	RunBurst(r *Runner, item *T) error
}

// A Host is what an engine works for: a joining call or a pool.
type Host[T any] interface {
	// Context returns the context of a try, with r's lease. It is called only if Leases is set.
	Context(r *Runner, item T) context.Context
	// Abort is told of a task's panic, or of its Goexit by a nil p.
	Abort(p *catch.PanicError)
	// Due is told that a task is due for another try. A worker may have taken it already.
	Due(t Task[T])
}

// A Task is an item and its tries so far.
type Task[T any] struct {
	Item T
	Past *Past // nil before the first
}

// An Engine runs the tasks of a Shape on a crew.
type Engine[T any] struct {
	crew.Crew
	*Config

	// These are set after Init.
	Tasks  context.Context // of the tries, unless Leases is set
	Stop   context.Context // once it is done, no task starts
	Leases bool            // each try has a context of its own, from the Host

	shape   Shape[T]
	burster Burster[T] // the shape, or nil
	host    Host[T]
	quick   atomic.Bool // tasks take only microseconds
	refused atomic.Pointer[refused[T]]
	own     gate.Gate // used unless there is a Limiter
}

// Init readies the engine, and gives the caller the crew's first hold.
func (e *Engine[T]) Init(cfg *Config, s Shape[T], h Host[T]) {
	e.Config, e.shape, e.host = cfg, s, h
	e.User.Policy, e.User.Rated = cfg.Policy, cfg.Rate != nil
	e.Start(e)
	if cfg.Timeout == 0 {
		e.burster, _ = s.(Burster[T])
	}
	if e.Gate = cfg.Limiter; e.Gate == nil {
		e.Gate = &e.own
		e.own.Init(cfg.Min, cfg.Max, &e.Alive)
	} else if cfg.Max > 0 {
		e.Share(&crew.Cap{Seats: cfg.Max}, 0)
	}
}

// Limit is the most tasks that e may now run at once.
func (e *Engine[T]) Limit() int {
	if e.Limiter != nil && e.Max > 0 {
		return min(e.Gate.Limit(), e.Max)
	}
	return e.Gate.Limit()
}

// Quick reports whether tasks take only microseconds. The gate's Resized is woken when that changes.
func (e *Engine[T]) Quick() bool { return e.quick.Load() }

// Ready implements crew.Job.
func (e *Engine[T]) Ready() bool {
	if r := e.refused.Load(); r != nil {
		return (r.ready.Load() > 0 || !r.barred.Load() && e.shape.Ready()) && e.Stop.Err() == nil
	}
	return e.shape.Ready() && e.Stop.Err() == nil
}

// Backlog implements crew.Job.
func (e *Engine[T]) Backlog() int {
	r := e.refused.Load()
	switch {
	case r == nil:
		return e.shape.Waiting()
	case r.barred.Load():
		return int(r.ready.Load())
	}
	return int(r.ready.Load()) + e.shape.Waiting()
}

// Hire implements crew.Job.
func (e *Engine[T]) Hire() *crew.Worker { return &e.newRunner().Worker }

// RunAhead starts a worker for the one task that take returns, ahead of the others.
// See crew.Crew.Send. The caller gives it a hold.
func (e *Engine[T]) RunAhead(take func() (Task[T], bool), place, seat gate.Lease) *crew.Worker {
	r := e.newRunner()
	r.only = take
	e.Send(&r.Worker, place, seat)
	return &r.Worker
}

// TakeDue takes the task with that Past out of turn, if it is due for another try.
func (e *Engine[T]) TakeDue(p *Past) (Task[T], bool) {
	r := e.refused.Load()
	return r.takeDue(func() *list.Element { return p.due })
}

// Retrying is the number of tasks that wait for another try.
func (e *Engine[T]) Retrying() int {
	if r := e.refused.Load(); r != nil {
		return r.len()
	}
	return 0
}
