package pool

import (
	"cmp"
	"context"
	"runtime/pprof"
	"time"

	"github.com/stride-go/stride/internal/crew"
	"github.com/stride-go/stride/internal/engine"
	"github.com/stride-go/stride/internal/gate"
	"github.com/stride-go/stride/internal/keyed"
)

// A taskContext is the context of a try. It has the pool's cancellation, a lease on
// the try's place, and the values of the submitter's context but not its places. Each try
// has its own, because a context that outlives its task must not pass for a running one.
//
// The standard library has no context that takes its values from one and its end from another.
type taskContext struct {
	lease  gate.Lease
	pool   *Pool
	ends   context.Context // the pool's, or a link
	values context.Context // nil if there are none
}

func (c *taskContext) Deadline() (time.Time, bool) { return c.ends.Deadline() }
func (c *taskContext) Done() <-chan struct{}       { return c.ends.Done() }
func (c *taskContext) Err() error                  { return c.ends.Err() }
func (c *taskContext) String() string              { return "stride.Pool task" }

// taskKey is a key for which the context of any pool's task has a value.
type taskKey struct{}

func (c *taskContext) Value(key any) any {
	e := &c.pool.engine
	if key == any(c.pool) || key == any(e.Gate) {
		return new(c.lease)
	}
	switch key.(type) {
	case *Pool, *gate.Gate, *keyed.Set:
		return nil
	case gate.AmbientKey:
		return &gate.Ambient{Priority: gate.AmbientIn(cmp.Or(c.values, background)).Priority, Patient: e}
	case gate.TaskKey:
		return c.lease.Holder().(*crew.Worker).Loop.(engine.Tasker).Task(c.lease)
	case linkKey:
		return c.ends
	case taskKey:
		return true
	}
	switch {
	case e.Tasks.Value(key) != nil: // Its only key is the one by which package context finds a parent.
		return c.ends.Value(key)
	case c.values == nil:
		return nil
	}
	return c.values.Value(key)
}

// owns reports whether ctx is, or derives from, the context of a task that p is running.
func (p *Pool) owns(ctx context.Context) bool { return gate.LeaseIn(ctx, p).Live() }

// local is what a pool keeps for each worker.
type local struct {
	contexts *contextBlock // for its next tries
	labelled bool          // the goroutine may carry a task's labels
}

func localOf(r *engine.Runner) *local {
	l, ok := r.Local.(*local)
	if !ok {
		l = new(local)
		r.Local = l
	}
	return l
}

// Context returns the context for a try of j, and gives r's goroutine its labels.
func (s *shape) Context(r *engine.Runner, j job) context.Context {
	l, lease := localOf(r), r.Lease()
	if s.engine.Capped() {
		lease = lease.Pinned() // A visitor might await a future, which needs this task's seat.
	}
	if j.values == nil && !l.labelled {
		return l.bareContext((*Pool)(s), &r.Place)
	}
	c := &taskContext{lease, (*Pool)(s), s.engine.Tasks, j.values}
	if j.fn == nil {
		f := j.future()
		c.lease, c.values = c.lease.Pinned(), valuesOf(f.Context)
		if f.link != nil {
			c.ends = f.link
		}
	}
	if c.values != nil || l.labelled {
		pprof.SetGoroutineLabels(cmp.Or(c.values, background))
		l.labelled = c.values != nil
	}
	return c
}
