// Package engine runs tasks in the places of a gate. It times them, awaits Rate,
// applies Timeout, repeats refused tries and catches panics.
//
// An Engine does that on a crew of workers, for the tasks of a Shape. Config.Do
// does it for one task on the caller's goroutine.
//
// A task is in one of these states.
//
//	new      It is in the Shape's queue, or in a Front that orders tasks by size, key or SerialBy.
//	running  A worker has taken it, and makes a try in its place (runner.go).
//	paused   It was refused, and waits for a timer with no place and no goroutine (refused.go).
//	due      Its pause is over, and it waits for a worker.
//	ended    The Shape has been told.
//
// The invariant: a task has one owner at a time, and each that was taken ends exactly once. A running
// task has its worker's hold on the crew, and a paused or due one has its own, so the crew outlasts them.
package engine

import (
	"cmp"
	"container/list"
	"context"
	"sync/atomic"

	"github.com/stride-go/stride/internal/catch"
	"github.com/stride-go/stride/internal/crew"
	"github.com/stride-go/stride/internal/gate"
	"github.com/stride-go/stride/internal/recall"
	"github.com/stride-go/stride/internal/retry"
)

// A Queue has tasks that have not been tried.
type Queue[T any] interface {
	// Take removes the next task, if there is one.
	Take(r *Runner) (Task[T], bool)
	// Ready reports whether Take would find a task.
	Ready() bool
	// Waiting is the number of items that wait. It takes no lock.
	Waiting() int
}

// A Shape is what makes one call differ from another: where its tasks come from,
// and where their results go.
type Shape[T any] interface {
	Queue[T]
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
	Past *Past // may be nil before the first
}

// An Engine runs the tasks of a Shape on a crew.
type Engine[T any] struct {
	crew.Crew
	*Config

	// These are set after Init.
	Scope
	Stop   context.Context // once it is done, no task starts
	Leases bool            // each try has a lease and a context of its own, from the Host. Otherwise each burst has
	Wanted func(T) bool    // if not nil, a task that it rejects is skipped before it awaits Rate

	Budget *Budget  // nil without one
	Front  Front[T] // nil until OpenFront

	shape   Shape[T]
	burster Burster[T] // the shape, or nil
	host    Host[T]
	quick   atomic.Bool // tasks take only microseconds
	trivial atomic.Bool // or far less
	route   route[T]
	ceiling ceiling
	site    *recall.Site
	reuses  bool
	kit     *kit // nil unless it reuses one
}

// Init readies the engine, and gives the caller the crew's first hold.
func (e *Engine[T]) Init(cfg *Config, s Shape[T], h Host[T]) {
	e.Config, e.shape, e.host = cfg, s, h
	e.User.Policy, e.User.Rated = cfg.Policy, cfg.Rated()
	e.crew = &e.Crew
	e.Start(e)
	if cfg.SizeBudget > 0 {
		e.Budget = &Budget{limit: cfg.SizeBudget}
	}
	if cfg.Timeout == 0 && cfg.Size == nil {
		e.burster, _ = s.(Burster[T])
	}
	e.Gate = cfg.Limiter
	if e.Gate == nil {
		if e.reuses && cfg.Key == nil {
			e.kit = kits.Get().(*kit)
			e.Gate, e.private = &e.kit.gate, true
		} else {
			e.Gate = new(gate.Gate)
		}
		e.Gate.Own(cmp.Or(cfg.Site, e.site))
		e.Gate.Init(cfg.Min, cfg.Max, &e.Alive)
		if cfg.Key != nil {
			e.Gate.OverKeys()
		}
	} else if cfg.Max > 0 {
		e.Share(&gate.Cap{Seats: cfg.Max}, 0)
	} else {
		e.keepUnderCeiling()
	}
	e.route.engine, e.route.fresh, e.route.gate, e.route.user, e.route.wakes = e, s, e.Gate, &e.User, &e.Crew
}

// Limit is the most tasks that e may now run at once.
func (e *Engine[T]) Limit() int {
	if e.Limiter != nil && e.Max > 0 {
		return min(e.Gate.Limit(), e.Max)
	}
	if most := e.ceiling.most.Load(); most > 0 {
		return min(e.Gate.Limit(), int(most))
	}
	return e.Gate.Limit()
}

// Quick reports whether tasks take only microseconds. The gate's Resized is woken when that changes.
func (e *Engine[T]) Quick() bool { return e.quick.Load() }

// Ready implements crew.Job.
func (e *Engine[T]) Ready() bool { return e.route.ready() && e.Stop.Err() == nil }

// Backlog implements crew.Job.
func (e *Engine[T]) Backlog() int { return e.route.backlog() }

// Halt ends the waits of an engine whose Stop is done.
func (e *Engine[T]) Halt() {
	e.Crew.Halt()
	if e.Front != nil {
		e.Front.Stop()
	}
}

// end tells the shape how a task has ended.
func (e *Engine[T]) end(t Task[T], ending *retry.Ending) {
	defer func() { // even if a callback ends the goroutine
		if t.Past.budgeted {
			e.Budget.Release(t.Past.size)
		}
		if c, ok := t.Past.chain.(*chain[T]); ok {
			c.advance()
		}
		if k, ok := t.Past.key.(*key[T]); ok {
			k.leave()
		}
	}()
	if t.Past.aside {
		e.Aside(-1)
	}
	e.shape.End(t.Item, ending)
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
	r := e.route.refused.Load()
	return r.takeDue(func() *list.Element { return p.due })
}

// Retrying is the number of tasks that wait for another try.
func (e *Engine[T]) Retrying() int {
	if r := e.route.refused.Load(); r != nil {
		return int(r.waiting.Load())
	}
	return 0
}

// Lend implements gate.Patient.
func (e *Engine[T]) Lend(p *retry.Policy) {
	if e.TryHold() {
		defer e.Drop()
		p.Many, p.Patience, p.Served, p.KeepGoing = true, e.Policy.Patience, e.Gate.Served(), e.Policy.KeepGoing
	}
}
