package call

import (
	"context"

	"github.com/stride-go/stride/internal/engine"
	"github.com/stride-go/stride/internal/gate"
)

// A Source is a stride.Source.
type Source[T any] = func(ctx context.Context, yield func(T) bool) error

// Feed runs src on a goroutine of the call, and hands each item to admit once
// there is room for it. admit is called with in.Mu held.
func Feed[T, I any](c *Call[I], in *engine.Intake[I], src Source[T], admit func(index int, item T) bool) {
	e, ctx := &c.Engine, c.Engine.Stop
	if ctx.Err() != nil {
		c.undone.Store(true)
		return
	}
	source, ctx := gate.NewSource(ctx, e.Limiter, func(l gate.Lease) {
		if e.TryHold() {
			defer e.Drop()
			e.Borrow(l)
		}
	})
	yield := func(item T) bool {
		source.Yielding()
		in.Mu.Lock()
		defer in.Mu.Unlock()
		in.Closed = in.Closed || e.Stop.Err() != nil || !in.HasRoom() && !in.AwaitRoom(in.HasRoom, e.Stop.Done(), nil)
		if !in.Closed {
			in.Admitted++
			in.Closed = !admit(int(in.Admitted-1), item)
		}
		return !in.Closed
	}
	e.Hold()
	e.Alive.Add(1)
	go func() {
		defer e.Alive.Done()
		defer e.Drop()
		defer func() {
			in.Mu.Lock()
			defer in.Mu.Unlock()
			if in.Closed = true; e.Stop.Err() != nil {
				c.undone.Store(true)
			}
		}()
		c.Escape.Guard(func() { c.sourceErr = src(ctx, yield) })
	}()
}
