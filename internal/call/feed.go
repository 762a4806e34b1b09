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
func Feed[T, I any](c *Call[I], in *engine.Intake[I], src Source[T], admit func(Fed[T], engine.Traits) bool) {
	e, ctx := &c.Engine, c.Engine.Stop
	if ctx.Err() != nil {
		c.undone.Store(true)
		return
	}
	source, ctx := gate.NewSource(ctx, e.Limiter, func(l gate.Lease) {
		if e.TryHold() {
			defer e.Drop()
			c.SourceLends.Store(true)
			in.Room.Wake()
			e.Borrow(l)
		}
	})
	ctx = context.WithValue(ctx, leftoverKey{}, func(item any) {
		if _, ok := item.(T); ok {
			c.Skip(item)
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
		item, traits := Fed[T]{Index: int(in.Admitted), Value: value}, engine.Traits{}
		if describe != nil && !in.Closed {
			traits = describe(value)
			item.Size = traits.Size
			in.Closed = !in.AwaitBudget(item.Size)
		}
		if in.Closed {
			return false
		}
		in.Admitted++
		in.Closed, admitted = !admit(item, traits), true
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
			in.Closed = true
			if e.Stop.Err() != nil {
				c.undone.Store(true)
			}
		}()
		c.Escape.Guard(func() { c.sourceErr = src(ctx, yield) })
	}()
}

type leftoverKey struct{}

// Leftover tells OnSkip of an item that the source under ctx has made, but may not yield, since yield has returned false.
func Leftover(ctx context.Context, item any) {
	if skip, ok := ctx.Value(leftoverKey{}).(func(any)); ok {
		skip(item)
	}
}

// Describer returns a function that gives an item's traits, or nil if items have none.
func Describer[T any](cfg *engine.Config) func(T) engine.Traits {
	sizeOf, _ := cfg.Size.(func(T) int64)
	keyOf, _ := cfg.Key.(func(T) any)
	serialOf, _ := cfg.Serial.(func(T) any)
	if sizeOf == nil && keyOf == nil && serialOf == nil {
		return nil
	}
	return func(item T) (t engine.Traits) {
		if sizeOf != nil {
			t.Size = max(0, sizeOf(item))
		}
		if keyOf != nil {
			t.Key = keyOf(item)
		}
		if serialOf != nil {
			t.Serial = serialOf(item)
		}
		return t
	}
}
