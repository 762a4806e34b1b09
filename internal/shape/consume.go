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
	c.metered = c.ahead == 0 && cfg.Rate != nil
	c.Open(&c.Engine, engine.FixedBuffer(c.ahead))
	call.Feed(&c.Call, &c.Intake, src, c.admit)
	return c.Complete()
}

type numbered[T any] struct {
	index int
	value T
}

func (n *numbered[T]) record(l *call.Ledger, e *retry.Ending) {
	if e == nil {
		l.Succeeded()
	} else {
		l.Record(n.index, n.value, e)
	}
}

type consume[T any] struct {
	call.Call[numbered[T]]
	engine.Intake[numbered[T]]
	ahead int
	fn    func(context.Context, T) error

	// An item that waits for Rate has left the queue but may never run. So without
	// read-ahead, the source is held until its last item has got past Rate.
	metered bool
	awaited atomic.Int64 // that item's index + 1, or 0
}

// admit queues an item. Room alone does not stop it from reading ahead, because
// others may hold the places of a shared limiter, so it also waits for the queue.
func (c *consume[T]) admit(index int, item T) bool {
	if c.metered {
		c.awaited.Store(int64(index) + 1)
	}
	c.Queue.Push(numbered[T]{index, item})
	c.Engine.Nudge()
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

func (c *consume[T]) Take(r *engine.Runner) (engine.Task[numbered[T]], bool) {
	t, ok := c.Intake.Take(r)
	if ok {
		c.Room.Wake()
	}
	return t, ok
}

func (c *consume[T]) Run(ctx context.Context, item numbered[T]) error {
	c.pastRate(item.index)
	return c.fn(ctx, item.value)
}

func (c *consume[T]) End(item numbered[T], e *retry.Ending) {
	item.record(&c.Ledger, e)
	c.pastRate(item.index)
	c.Release()
}
