// Package call is what the joining calls share: what stops their work, the join,
// and which error the caller gets.
package call

import (
	"context"
	"runtime/pprof"

	"github.com/stride-go/stride/internal/catch"
	"github.com/stride-go/stride/internal/crew"
	"github.com/stride-go/stride/internal/engine"
	"github.com/stride-go/stride/internal/gate"
	"github.com/stride-go/stride/internal/retry"
)

// ownSeats is how much of the ceiling the outermost call keeps to itself. Until it needs more, the ceiling costs nothing.
const ownSeats = 4

// A Call is an engine that is joined. A shape embeds it.
type Call[T any] struct {
	Engine engine.Engine[T]
	Ledger

	// Source is the one that made this call, if its tasks may yield to it.
	Source *gate.Source

	shape   engine.Shape[T]
	ceiling crew.Cap // for this call and those nested in it, unless it is nested itself
}

// Begin readies the call. total is the number of items, or -1.
func (c *Call[T]) Begin(ctx context.Context, cfg *engine.Config, s engine.Shape[T], total int) {
	e := &c.Engine
	e.Init(cfg, s, (*host[T])(c))
	c.shape = s
	e.Stop = c.open(ctx, cfg, total, e)
	e.Tasks, e.Labels, e.User.Context, e.Parks = e.Stop, ctx, ctx, total < 0

	nested := false
	switch {
	case cfg.Limiter != nil:
		e.From, e.Leases = e.Gate.LeaseIn(ctx), true
		nested = e.From != gate.Lease{}
	case cfg.Max == 0:
		own := 1
		var ceiling *crew.Cap
		if ceiling, nested = ctx.Value(engine.CeilingKey{}).(*crew.Cap); !nested {
			ceiling, own = &c.ceiling, ownSeats
			ceiling.Seats = gate.Ceiling() - own
		}
		e.Share(ceiling, own)
		e.Tasks = context.WithValue(e.Tasks, engine.CeilingKey{}, ceiling)
	}
	e.Tasks = context.WithValue(e.Tasks, engine.PatienceKey{}, e)
	// A nested call restates what the next one will look up, so that no search goes through all levels.
	if c.Source = gate.SourceIn(ctx); nested || c.Source != nil {
		e.Tasks = context.WithValue(pprof.WithLabels(e.Tasks, pprof.Labels()), gate.SourceKey{}, nil)
	}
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
	select {
	case <-e.Alive.Zero():
	case <-e.Stop.Done():
		e.Halt()
		<-e.Alive.Zero()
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
	if h.Source != nil {
		h.Source.Enter(r.Lease())
	}
	return r.Context(h.Engine.Tasks)
}

func (h *host[T]) Abort(p *catch.PanicError) { h.Escape.Abort(p) }
func (h *host[T]) Due(engine.Task[T])        {}
