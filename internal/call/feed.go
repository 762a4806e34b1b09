package call

import (
	"context"

	"github.com/stride-go/stride/internal/engine"
	"github.com/stride-go/stride/internal/gate"
)

// A Source is a stride.Source.
type Source[T any] = func(ctx context.Context, yield func(T) bool) error

// A Fed is an item of a source.
type Fed[T any] struct {
	Index int
	Value T
	Size  int64
}

// Feed runs src on a goroutine of the call, and hands each item to admit once there is room for it
// in the intake and in the Budget. admit is called with in.Mu held, and reports whether more may come.
func Feed[T, I any](c *Call[I], in *engine.Intake[I], src Source[T], admit func(item Fed[T], key any) bool) {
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
	describe := Describer[T](e.Config)
	yield := func(value T) bool {
		source.Yielding()
		defer source.Yielded()
		in.Mu.Lock()
		defer in.Mu.Unlock()
		admitted := false
		defer func() { // even if size or key panics
			if !admitted && e.OnSkip != nil {
				c.Skip(value)
			}
		}()
		in.Closed = in.Closed || e.Stop.Err() != nil || !in.HasRoom() && !in.AwaitRoom(in.HasRoom, e.Stop.Done(), nil)
		item, key := Fed[T]{Index: int(in.Admitted), Value: value}, any(nil)
		if describe != nil && !in.Closed {
			item.Size, key = describe(value)
			in.Closed = !in.AwaitBudget(item.Size)
		}
		if in.Closed {
			return false
		}
		in.Admitted++
		in.Closed, admitted = !admit(item, key), true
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

// Describer returns a function that gives an item's size and key, or nil if items have neither.
func Describer[T any](cfg *engine.Config) func(T) (size int64, key any) {
	sizeOf, _ := cfg.Size.(func(T) int64)
	keyOf, _ := cfg.Key.(func(T) any)
	if sizeOf == nil && keyOf == nil {
		return nil
	}
	return func(item T) (size int64, key any) {
		if sizeOf != nil {
			size = max(0, sizeOf(item))
		}
		if keyOf != nil {
			key = keyOf(item)
		}
		return size, key
	}
}
