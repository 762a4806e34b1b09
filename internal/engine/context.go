package engine

import (
	"context"
	"time"

	"github.com/stride-go/stride/internal/gate"
)

// A Scope is what the contexts of a joining call's tries have in common.
type Scope struct {
	Tasks   context.Context // they end with it, and have its values
	Ambient gate.Ambient
	// If Aside is not nil, it is told by 1 of a task that should hold up no new ones, because it is
	// refused or blocking. If it returns true, it is told by -1 when that is over.
	Aside func(delta int) bool
}

// A tryContext is the context of a joining call's try, or of one burst. Each has its
// own, because a context that outlives its task must not pass for a running one.
type tryContext struct {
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
	if r.context == nil {
		r.context = &r.firstContext
	} else {
		if len(r.contexts) == 0 {
			r.contexts = make([]tryContext, min(turn, contextsAtOnce))
		}
		r.context, r.contexts = &r.contexts[0], r.contexts[1:]
	}
	*r.context = tryContext{r, turn}
	return r.context
}

func (c *tryContext) Deadline() (time.Time, bool) { return c.runner.scope.Tasks.Deadline() }
func (c *tryContext) Done() <-chan struct{}       { return c.runner.scope.Tasks.Done() }
func (c *tryContext) Err() error                  { return c.runner.scope.Tasks.Err() }
func (c *tryContext) String() string              { return "stride task" }

func (c *tryContext) Value(key any) any {
	r := c.runner
	lease := r.LeaseAt(c.turn)
	switch {
	case key == gate.AmbientKey{}:
		return &r.scope.Ambient
	case key == gate.TaskKey{}:
		return r.Task(lease)
	case lease.Answers(key):
		return new(lease)
	}
	if l := r.keyLease(lease); l.Answers(key) {
		return new(l)
	}
	return r.scope.Tasks.Value(key)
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
func (r *Runner) Task(lease gate.Lease) gate.Task { return &task{r, lease} }

type task struct {
	runner *Runner
	place  gate.Lease
}

// Block takes the places again in the order in which a try first gets them: its key's, its seat, its own.
func (t *task) Block(ctx context.Context, wait func()) (err error) {
	r := t.runner
	key := r.keyLease(t.place)
	if aside := r.scope.Aside; aside != nil && t.place.Live() && aside(1) {
		defer aside(-1)
	}
	return t.place.Block(ctx, func() {
		r.BlockSeat(ctx, t.place, func() { _ = key.Block(ctx, wait) }) // An error is ctx's, which the outermost reports.
	})
}
