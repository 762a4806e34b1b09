package shape

import (
	"context"
	"sync/atomic"

	"github.com/stride-go/stride/internal/call"
	"github.com/stride-go/stride/internal/engine"
	"github.com/stride-go/stride/internal/retry"
)

// Consume is stride.Consume.
func Consume[T any](ctx context.Context, cfg *engine.Config, src call.Source[T], fn func(context.Context, T) error) error {
	c := &consume[T]{fn: fn, ahead: cfg.BufferOr(0)}
	c.Begin(ctx, cfg, c, -1)
	c.metered = c.ahead == 0 && cfg.Rated() && cfg.Key == nil
	c.Open(&c.Engine, engine.FixedBuffer(c.ahead))
	if cfg.Buffer < 0 && cfg.Key == nil {
		c.Spare()
	}
	call.Feed(&c.Call, &c.Intake, src, c.admit)
	return c.Complete()
}

// record notes how the task of a source's item ended, and lets it out of the budget.
func record[T, I any](c *call.Call[I], item *call.Fed[T], e *retry.Ending) {
	defer c.Engine.Budget.Release(item.Size)
	if e == nil {
		c.Succeeded()
	} else {
		c.Record(item.Index, item.Value, e)
	}
}

// pastOf is the Past of a source's item.
func pastOf(cfg *engine.Config, size int64) *engine.Past {
	if cfg.Size == nil {
		return nil
	}
	return engine.Sized(size)
}

type consume[T any] struct {
	call.Call[call.Fed[T]]
	engine.Intake[call.Fed[T]]
	ahead int
	fn    func(context.Context, T) error

	// An item that waits for Rate has left the queue but may never run. So without
	// read-ahead, the source is held until its last item has got past Rate.
	metered bool
	awaited atomic.Int64 // that item's index + 1, or 0
}

// admit queues an item. Room alone does not stop it from reading ahead, because
// others may hold the places of a shared limiter, so it also waits for the queue.
func (c *consume[T]) admit(item call.Fed[T], key any) bool {
	if c.metered {
		c.awaited.Store(int64(item.Index) + 1)
	}
	c.Push(item, item.Size, key)
	return c.Room.Await(c.caughtUp, c.Engine.Stop.Done(), nil)
}

func (c *consume[T]) caughtUp() bool {
	if c.metered {
		return c.awaited.Load() == 0
	}
	return c.Queue.Len() <= c.ahead
}

func (c *consume[T]) pastRate(index int) {
	if c.metered && c.awaited.CompareAndSwap(int64(index)+1, 0) {
		c.Room.Wake()
	}
}

func (c *consume[T]) Take(r *engine.Runner) (engine.Task[call.Fed[T]], bool) {
	t, ok := c.Intake.Take(r)
	if ok {
		t.Past = pastOf(c.Engine.Config, t.Item.Size)
		c.Room.Wake()
	}
	return t, ok
}

func (c *consume[T]) Run(ctx context.Context, item call.Fed[T]) error {
	c.pastRate(item.Index)
	return c.fn(ctx, item.Value)
}

func (c *consume[T]) End(item call.Fed[T], e *retry.Ending) {
	record(&c.Call, &item, e)
	c.pastRate(item.Index)
	c.Release()
}
