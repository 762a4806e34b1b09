// Package call is what the joining calls share: what stops their work, the join,
// and which error the caller gets.
package call

import (
	"context"
	"runtime/pprof"
	"sync/atomic"

	"github.com/stride-go/stride/internal/catch"
	"github.com/stride-go/stride/internal/engine"
	"github.com/stride-go/stride/internal/gate"
	"github.com/stride-go/stride/internal/retry"
)

// A Call is an engine that is joined. A shape embeds it.
type Call[T any] struct {
	Engine engine.Engine[T]
	Ledger

	// Source is the one that made this call, if its tasks may yield to it.
	Source *gate.Source

	// SourceLends says that the call's own source has yielded from inside a try on its gate.
	SourceLends atomic.Bool

	shape   engine.Shape[T]
	ceiling gate.Cap // for this call and those nested in it, unless it is nested itself
}

// Begin readies the call. total is the number of items, or -1.
func (c *Call[T]) Begin(ctx context.Context, cfg *engine.Config, s engine.Shape[T], total int) {
	e := &c.Engine
	e.Init(cfg, s, (*host[T])(c))
	c.shape = s
	e.Stop = c.open(ctx, cfg, total, e)
	e.Tasks, e.Labels, e.User.Context, e.Parks = e.Stop, ctx, ctx, total < 0

	a := gate.AmbientIn(ctx)
	e.User.Class.Priority, e.Leases = a.Priority, cfg.Limiter != nil || cfg.Key != nil
	if a.Patient != nil { // A nested call restates the labels, so that no search for them goes through all levels.
		e.Tasks = pprof.WithLabels(e.Tasks, pprof.Labels())
	}
	switch {
	case cfg.Limiter != nil:
		e.From = gate.LeaseIn(ctx, e.Gate)
	case cfg.Max != 0:
	case a.Ceiling != nil:
		e.Share(a.Ceiling, 1)
	default:
		a.Ceiling = &c.ceiling
		e.Found(a.Ceiling, gate.Ceiling())
	}
	c.Source, a.Source, a.Patient = a.Source, nil, e
	e.Ambient = a
}

// Complete starts on the queued tasks, and returns the call's error after the join.
func (c *Call[T]) Complete() error {
	c.Launch()
	c.Join()
	c.Escape.Raise()
	return c.Err()
}

// Launch gives up the caller's hold, so that the crew ends when the work does.
func (c *Call[T]) Launch() {
	if c.Engine.Ready() {
		c.Engine.Launch()
	}
	c.Engine.Drop()
}

// Join waits until all the call's goroutines have gone.
func (c *Call[T]) Join() {
	e := &c.Engine
	if !e.Alive.Over() { // A call of trivial tasks is, and makes no channel.
		select {
		case <-e.Alive.Zero():
		case <-e.Stop.Done():
			e.Halt()
			<-e.Alive.Zero()
		}
	}
	e.Gate.Conclude()
	c.Escape.Cancel(nil)
	c.skipRest()
	c.close()
}

// skipRest ends the tasks that never started.
func (c *Call[T]) skipRest() {
	e := &c.Engine
	skip := func(item T) { c.shape.End(item, &retry.Ending{Outcome: retry.Undone}) }
	switch {
	case e.Front != nil:
		e.Front.Stop()
		e.Front.Rest(skip)
	case e.OnSkip != nil:
		r := &engine.Runner{Burst: 1}
		for t, ok := c.shape.Take(r); ok; t, ok = c.shape.Take(r) {
			skip(t.Item)
		}
	case c.shape.Waiting() > 0:
		c.undone.Store(true)
	}
}

// Err is the error of a call that has been joined.
func (c *Call[T]) Err() error { return c.err(c.Engine.Stop) }

// A host is a Call as its engine sees it.
type host[T any] Call[T]

func (h *host[T]) Context(r *engine.Runner, _ T) context.Context {
	if h.Source != nil && h.Engine.Limiter != nil {
		h.Source.Enter(r.Lease())
	}
	return r.Context()
}

func (h *host[T]) Abort(p *catch.PanicError) { h.Escape.Abort(p) }
func (h *host[T]) Due(engine.Task[T])        {}
