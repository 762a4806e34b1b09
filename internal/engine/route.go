package engine

import (
	"container/list"
	"context"
	"sync/atomic"

	"github.com/stride-go/stride/internal/gate"
	"github.com/stride-go/stride/internal/retry"
)

// A Past is what the engine knows of a task beyond its item.
type Past struct {
	size     int64
	aside    bool // Engine.Aside has accepted it
	budgeted bool // its size counts against the Budget until it ends

	chain    any         // its *chain, with SerialBy
	key      any         // its *key, with PerKey
	keyPlace *gate.Place // and the place that it has there

	history retry.History
	ctx     context.Context // of the last try
	err     error
	due     *list.Element // guarded by refused.mu; nil unless the task is due
}

// Sized returns the Past of a new task with a size.
func Sized(size int64) *Past { return &Past{size: size} }

// A route is the tasks that go to one downstream, new and refused. An engine has one,
// or with PerKey one for each key.
type route[T any] struct {
	refused atomic.Pointer[refused[T]] // nil until a task has been
	fresh   Queue[T]
	engine  *Engine[T]
	gate    *gate.Gate
	user    *gate.User
	wakes   interface{ Relay() } // is told when a task may have become ready
}

func (o *route[T]) refusals() *refused[T] {
	if o.refused.Load() == nil {
		o.refused.CompareAndSwap(nil, &refused[T]{route: o})
	}
	return o.refused.Load()
}

func (o *route[T]) ready() bool { return !o.refused.Load().idle() || o.fresh.Ready() }

func (o *route[T]) backlog() int {
	if r := o.refused.Load(); r != nil {
		return int(r.ready.Load()) + o.fresh.Waiting()
	}
	return o.fresh.Waiting()
}

func (o *route[T]) take(r *Runner) (Task[T], bool) {
	if refused := o.refused.Load(); refused != nil {
		return refused.take(r)
	}
	return o.fresh.Take(r)
}

// judge ends t, or sets it aside for another try. The last was in p, under ctx, after so many successes.
func (o *route[T]) judge(ctx context.Context, t Task[T], p *gate.Place, ending retry.Ending, successes int) {
	h := &t.Past.history
	v := p.Judge(ending, h, successes)
	switch {
	case v.Pause > 0:
		t.Past.ctx, t.Past.err = ctx, v.Err
		if o.engine.Aside != nil && !t.Past.aside {
			t.Past.aside = o.engine.Aside(1)
		}
		o.refusals().pause(t, v.Pause, v.Alone)
	case v.Outcome == retry.Succeeded:
		o.engine.end(t, nil)
	default:
		o.engine.end(t, &v.Ending)
	}
}
