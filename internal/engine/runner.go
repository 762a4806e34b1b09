package engine

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/stride-go/stride/internal/catch"
	"github.com/stride-go/stride/internal/crew"
	"github.com/stride-go/stride/internal/gate"
	"github.com/stride-go/stride/internal/retry"
)

const (
	// quickTask is the longest task for which a report to the gate, some 100 ns,
	// is worth saving. Such tasks are timed together, in bursts.
	quickTask = 10 * time.Microsecond
	// trivialTask is the longest task for which a full queue drains before its producer could be woken.
	trivialTask = 300 * time.Nanosecond
	// longestBurst and mostInBurst bound a burst.
	longestBurst, mostInBurst = 100 * time.Microsecond, 4096
)

// A Runner is a worker as a Shape and a Host see it.
type Runner struct {
	crew.Worker
	Burst int // how many tries it may run between reports to the gate
	Local any // for the shape to keep what it needs for each worker

	scope    *Scope
	keyPlace atomic.Pointer[gate.Place] // of the running try, with PerKey
	context  *tryContext                // the latest
	contexts []tryContext               // for the next ones

	ctx       context.Context // not nil while a task is running
	successes int             // not yet reported
	bell      uint32          // the gate's, as of the last report
	lent      bool            // the last try may have lent its place or its seat
}

// More reports whether r may run another try before it reports to the gate.
func (r *Runner) More() bool { return r.successes < r.Burst && !r.lent && r.Gate.Bell() == r.bell }

// Begin says that a try starts, under ctx.
func (r *Runner) Begin(ctx context.Context) { r.ctx = ctx }

// Succeeded says that the try has succeeded. lent is what EndTry returned, if it had a lease.
func (r *Runner) Succeeded(lent bool) { r.ctx, r.successes, r.lent = nil, r.successes+1, lent }

type runner[T any] struct {
	Runner
	engine *Engine[T]
	only   func() (Task[T], bool) // in place of the shape's Take, for a Single
	task   Task[T]                // kept here, because it may leave by a panic or by Goexit
	next   *runner[T]             // in its kit
	held   bool
	streak int      // successes in this place
	_      [64]byte // keeps runners out of each other's cache lines
}

func (e *Engine[T]) newRunner() *runner[T] {
	var r *runner[T]
	if e.kit != nil {
		r = any(e.kit.hire()).(*runner[T])
	} else {
		r = new(runner[T])
	}
	r.engine, r.Loop, r.scope = e, r, &e.Scope
	return r
}

// Serve runs tasks for as long as r keeps its place and finds some.
func (r *runner[T]) Serve() {
	e, dying := r.engine, true
	defer func() {
		if value := recover(); value != nil {
			panic(value) // It ends the program. A Shutdown that returned first could hide it.
		}
		held, report := r.held, gate.Report{Succeeded: r.successes}
		r.task, r.successes = Task[T]{}, 0
		r.Leave(held, report, dying)
	}()
	r.held, r.Burst, r.streak, r.bell = true, 1, 0, e.Gate.Bell()
	for r.burst() && !r.Single && (e.Parks || e.Ready()) && r.renew() {
	}
	dying = false
}

// burst runs tries until a report is due, and returns false if it ran out of tasks.
func (r *runner[T]) burst() (more bool) {
	e := r.engine
	defer func() {
		if r.ctx != nil {
			more = true
			r.interrupted(recover())
		}
	}()
	plain := !e.Rated() && e.Timeout == 0 && r.Unsent == nil
	for e.Stop.Err() == nil {
		ok, refused := false, e.route.refused.Load()
		if r.Burst > 1 && e.burster != nil && plain && refused.idle() {
			r.task.Past = nil
			if err := e.burster.RunBurst(&r.Runner, &r.task.Item); err != nil {
				r.settle(e.read(r.ctx, err))
				return true
			}
			if !r.More() {
				return true
			}
			if e.Stop.Err() != nil || e.Parks && r.streak >= crew.Streak && !r.Poll() {
				return false
			}
		}
		r.task, ok = r.take()
		if !ok {
			if r.Burst > 1 && e.Parks && r.streak >= crew.Streak && r.Poll() {
				continue
			}
			return false
		}
		e.Relay()

		if e.Leases {
			r.ctx = e.host.Context(&r.Runner, r.task.Item)
		} else {
			r.ctx = r.Context()
		}
		if past := r.task.Past; past != nil && past.keyPlace != nil {
			r.keyPlace.Store(past.keyPlace)
		}
		if !plain && e.Wanted != nil && !e.Wanted(r.task.Item) {
			r.settle(e.read(r.ctx, ErrSkipped))
			return true
		}
		if !plain || r.task.Past != nil {
			r.settle(e.try(r.ctx, e.Stop, &r.Place, r.task.Past, func(ctx context.Context) error { return e.shape.Run(ctx, r.task.Item) }))
			return true
		}
		if err := e.shape.Run(r.ctx, r.task.Item); err != nil {
			r.settle(e.read(r.ctx, err))
			return true
		}
		r.Succeeded(e.Leases && r.EndTry())
		e.shape.End(r.task.Item, nil)
		if !r.More() {
			return true
		}
	}
	return false
}

func (r *runner[T]) take() (Task[T], bool) {
	if r.Single {
		return r.only()
	}
	return r.engine.route.take(&r.Runner)
}

// settle deals with the try that has just ended, if it is more than a plain success.
func (r *runner[T]) settle(ending retry.Ending) {
	e, ctx, t := r.engine, r.ctx, r.task
	r.ctx, r.lent = nil, e.Leases && r.EndTry()
	if ending.Outcome == retry.Succeeded && t.Past == nil {
		r.successes++
		e.shape.End(t.Item, nil)
		return
	}
	if t.Past == nil {
		t.Past = new(Past)
	}
	k, keyed := t.Past.key.(*key[T])
	if !keyed {
		successes := r.successes
		r.successes = 0
		e.route.judge(ctx, t, &r.Place, ending, successes)
		return
	}
	switch ending.Outcome { // The gate over all keys sees no key's refusals.
	case retry.Succeeded:
		r.successes++
	case retry.Failed, retry.Transient:
		r.Judge(retry.Ending{Outcome: retry.Failed}, new(retry.History), 0)
	}
	r.keyPlace.Store(nil)
	defer k.vacate(t.Past.keyPlace)
	if ending.Err == errKeyHeldBack { // It waits for its key again, without a place.
		t.Past.ctx = ctx
		k.route.refusals().pause(t, 1, false)
		return
	}
	k.route.judge(ctx, t, t.Past.keyPlace, ending, 0)
}

// interrupted deals with a try that panicked with value, or called Goexit if that is nil.
func (r *runner[T]) interrupted(value any) {
	ending := retry.Ending{Outcome: retry.Failed, Err: catch.ErrGoexit}
	var p *catch.PanicError
	if value != nil {
		p = catch.Wrap(value)
		ending.Err = p
	}
	ending.Aborted = p == nil || !r.engine.Recover
	if ending.Aborted {
		r.engine.host.Abort(p)
	}
	r.settle(ending)
}

// renew reports to the gate, and returns whether r may go on. It sets the length of the next burst.
// On a shared gate that is one, so that its figures are exact and its other users get their turn.
func (r *runner[T]) renew() bool {
	if r.lent && !r.KeepsSeat() {
		return false
	}
	e, tries, rung := r.engine, r.successes, r.bell
	r.successes, r.streak, r.lent, r.bell = 0, r.streak+tries, false, e.Gate.Bell()
	var took time.Duration
	r.held, took = r.Next(gate.Report{Succeeded: tries})

	each := max(took/time.Duration(max(tries, 1)), 1)
	quick := each < quickTask
	if tries > 0 && quick != e.quick.Load() {
		e.quick.Store(quick)
		e.Gate.Resized().Wake()
	}
	if trivial := each < trivialTask; tries > 1 && trivial != e.trivial.Load() {
		e.trivial.Store(trivial)
	}
	if rung != r.bell {
		e.followLimiter()
	}
	// After the bell the mean may hide that the last few tries were slow.
	if quick && tries > 0 && e.Limiter == nil && !e.Rated() && rung == r.bell {
		r.Burst = min(16*r.Burst, int(longestBurst/each), mostInBurst)
	} else {
		r.Burst = 1
	}
	return r.held
}
