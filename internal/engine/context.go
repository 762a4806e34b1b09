package engine

import (
	"context"
	"time"

	"github.com/stride-go/stride/internal/crew"
	"github.com/stride-go/stride/internal/gate"
)

// A Scope is what the contexts of a joining call's tries have in common.
type Scope struct {
	Tasks   context.Context // they end with it, and have its values
	Ambient gate.Ambient
	// If Aside is not nil, it is told by 1 of a task that should hold up no new ones, because it is
	// refused or blocking. If it returns true, it is told by -1 when that is over.
	Aside func(delta int) bool

	crew    *crew.Crew
	private bool // nobody can ask for a lease, and the workers are a kit's
}

// A tryContext is the context of a joining call's try, or of one burst. Each has its
// own, because a context that outlives its task must not pass for a running one.
type tryContext struct {
	scope  *Scope
	runner *Runner
	turn   uint64
}

// contextsAtOnce is the most that are allocated together.
const contextsAtOnce = 32

// Context returns the context for r's present lease.
func (r *Runner) Context() context.Context {
	turn := r.Lease().Turn()
	if c := r.context; c != nil && c.turn == turn {
		return c
	}
	if len(r.contexts) == 0 {
		r.contexts = make([]tryContext, min(2*turn+2, contextsAtOnce))
	}
	r.context, r.contexts = &r.contexts[0], r.contexts[1:]
	*r.context = tryContext{r.scope, r, turn}
	return r.context
}

func (c *tryContext) Deadline() (time.Time, bool) { return c.scope.Tasks.Deadline() }
func (c *tryContext) Done() <-chan struct{}       { return c.scope.Tasks.Done() }
func (c *tryContext) Err() error                  { return c.scope.Tasks.Err() }
func (c *tryContext) String() string              { return "stride task" }

func (c *tryContext) Value(key any) any {
	switch key.(type) {
	case gate.AmbientKey:
		return &c.scope.Ambient
	case gate.TaskKey:
		return c
	}
	if !c.scope.private {
		place := c.runner.LeaseAt(c.turn)
		for _, l := range [...]gate.Lease{place, c.runner.keyLease(place)} {
			if l.Answers(key) {
				return new(l)
			}
		}
	}
	return c.scope.Tasks.Value(key)
}

// keyLease names the place that r has of a key, during the try that place names. It is zero if there is none.
func (r *Runner) keyLease(place gate.Lease) gate.Lease {
	if p := r.keyPlace.Load(); p != nil {
		if l := p.Lease(); place.Live() {
			return l
		}
	}
	return gate.Lease{}
}

// A Tasker is the crew.Loop of an engine's worker.
type Tasker interface{ Task(gate.Lease) gate.Task }

// Task returns the try that lease names, for Blocking.
func (r *Runner) Task(lease gate.Lease) gate.Task { return &tryContext{r.scope, r, lease.Turn()} }

// Block implements gate.Task. The call may end during wait, if that outlives its task.
func (c *tryContext) Block(ctx context.Context, wait func()) (err error) {
	if resume := c.suspend(); resume != nil {
		defer func() { // also after a panic, which the task may recover from
			if c.scope.crew.TryHold() {
				defer c.scope.crew.Drop()
				resume(ctx)
			} else if !c.scope.private { // The tries around it may still be running.
				resume(ctx)
			}
			err = context.Cause(ctx)
		}()
	}
	wait()
	return nil
}

// suspend gives up the try's places, or returns nil if it is over. resume takes
// them again in the order in which a try first gets them: its key's, its seat, its own.
func (c *tryContext) suspend() (resume func(context.Context)) {
	s, r := c.scope, c.runner
	if !s.crew.TryHold() {
		return nil
	}
	defer s.crew.Drop()
	place := r.LeaseAt(c.turn)
	places := gate.Suspend(r.keyLease(place), r.SeatLease(place), place)
	if len(places) == 0 {
		return nil
	}
	aside, retakeSeat := s.Aside != nil && s.Aside(1), r.FreeOwnSeat()
	return func(ctx context.Context) {
		retakeSeat()
		_ = places.Resume(ctx) // An error is ctx's.
		if aside {
			s.Aside(-1)
		}
	}
}
