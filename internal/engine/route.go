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
	budgeted bool // its size counts against the Budget until it ends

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

func (o *route[T]) ready() bool {
	if r := o.refused.Load(); r != nil {
		return r.ready.Load() > 0 || !r.barred.Load() && o.fresh.Ready()
	}
	return o.fresh.Ready()
}

func (o *route[T]) backlog() int {
	r := o.refused.Load()
	switch {
	case r == nil:
		return o.fresh.Waiting()
	case r.barred.Load():
		return int(r.ready.Load())
	}
	return int(r.ready.Load()) + o.fresh.Waiting()
}

// take finds a task that should have a try in p now.
func (o *route[T]) take(r *Runner, p *gate.Place) (t Task[T], ok bool) {
	refused := o.refused.Load()
	if refused == nil {
		return o.fresh.Take(r)
	}
	for {
		if t, ok = refused.take(r); !ok || !o.reprieved(t, p) {
			return t, ok
		}
	}
}

func (o *route[T]) reprieved(t Task[T], p *gate.Place) bool {
	return t.Past != nil && t.Past.history.Tries() > 0 && o.refusals().reprieve(t, p)
}

// judge ends t, or sets it aside for another try. The last was in p, under ctx, after so many successes.
func (o *route[T]) judge(ctx context.Context, t Task[T], p *gate.Place, ending retry.Ending, successes int) {
	h := &t.Past.history
	v := p.Judge(ending, h, successes)
	if v.Outcome == retry.Refused && h.Tries() > 1 && !h.Favoured() {
		o.refusals().compare.Store(true)
	}
	switch {
	case v.Pause > 0:
		t.Past.ctx, t.Past.err = ctx, v.Err
		o.refusals().pause(t, v.Pause)
	case v.Outcome == retry.Succeeded:
		o.engine.end(t, nil)
	default:
		o.engine.end(t, &v.Ending)
	}
	if v.Outcome != retry.Refused {
		o.refused.Load().ended()
	}
}
