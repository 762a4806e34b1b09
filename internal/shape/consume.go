package shape

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/stride-go/stride/internal/call"
	"github.com/stride-go/stride/internal/engine"
	"github.com/stride-go/stride/internal/gate"
	"github.com/stride-go/stride/internal/retry"
)

// keptFor is how long a place that others wait for is kept while the source is asked for an item.
const keptFor = time.Millisecond

// Consume is stride.Consume.
func Consume[T any](ctx context.Context, cfg *engine.Config, src call.Source[T], fn func(context.Context, T) error) error {
	c := &consume[T]{fn: fn, ahead: cfg.BufferOr(0)}
	c.Begin(ctx, cfg, c, -1)
	c.Open(&c.Engine, engine.FixedBuffer(c.ahead))
	c.onDemand = c.ahead == 0 && c.Engine.Front == nil
	c.metered = c.onDemand && cfg.Rated()
	if c.onDemand && cfg.Buffer < 0 {
		c.Spare()
	}
	call.Feed(&c.Call, &c.Intake, func(ctx context.Context, yield func(T) bool) error {
		defer c.giveBack()
		if c.onDemand && !c.awaitPlace() {
			return nil
		}
		return src(ctx, yield)
	}, c.admit)
	return c.Complete()
}

type consume[T any] struct {
	call.Call[call.Fed[T]]
	engine.Intake[call.Fed[T]]
	ahead int
	fn    func(context.Context, T) error

	onDemand bool         // the source is asked for an item only when that can start
	kept     *gate.Waiter // the place for that item
	keeping  *time.Timer  // gives it back

	// An item that waits for Rate has left the queue but may never run. So without
	// read-ahead, the source is held until its last item has got past Rate.
	metered bool
	awaited atomic.Int64 // that item's index + 1, or 0
}

// admit queues an item. Room alone does not stop it from reading ahead, because
// others may hold the places of a shared limiter, so it also waits for the queue.
func (c *consume[T]) admit(item call.Fed[T], traits engine.Traits) bool {
	if c.metered {
		c.awaited.Store(int64(item.Index) + 1)
	}
	c.Push(item, traits)
	c.giveBack()
	stop := c.Engine.Stop.Done()
	if !c.Room.Await(c.caughtUp, stop, nil) {
		return false
	}
	// It gets in line for a place first, or another call would take the one that its own task leaves.
	for c.onDemand && c.awaitPlace() {
		if c.HasRoom() {
			return true
		}
		c.giveBack()
		if !c.AwaitRoom(c.HasRoom, stop, nil) {
			break
		}
	}
	return !c.onDemand
}

// awaitPlace reports whether a task could start before the call was stopped. A source
// that holds a place itself lends that one, and could wait for another for ever.
func (c *consume[T]) awaitPlace() bool {
	e := &c.Engine
	if e.Limiter == nil && !e.Gate.Slowed() || c.SourceLends.Load() || e.Gate.Vacant(&e.User) {
		return true
	}
	w := new(gate.Waiter)
	w.Reserves = true
	if granted := w.Enter(e.User.Context, e.Gate, &e.User); granted != nil {
		if lends := c.Room.Await(c.SourceLends.Load, granted, e.Stop.Done()); lends || e.Stop.Err() != nil {
			w.Abandon()
			return lends
		}
	}
	c.kept = w
	e.Alive.Add(1)
	c.keeping = time.AfterFunc(keptFor, func() {
		defer e.Alive.Done()
		w.Release(gate.Report{})
	})
	return true
}

// giveBack frees the kept place, if any. The item's worker is first in line for it.
func (c *consume[T]) giveBack() {
	if c.keeping != nil && c.keeping.Stop() {
		c.kept.Release(gate.Report{})
		c.Engine.Alive.Done()
	}
	c.kept, c.keeping = nil, nil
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

// pastOf is the Past of a source's item.
func pastOf(cfg *engine.Config, size int64) *engine.Past {
	if cfg.Size == nil {
		return nil
	}
	return engine.Sized(size)
}

func (c *consume[T]) Run(ctx context.Context, item call.Fed[T]) error {
	c.pastRate(item.Index)
	return c.fn(ctx, item.Value)
}

func (c *consume[T]) End(item call.Fed[T], e *retry.Ending) {
	c.record(item, e)
	c.pastRate(item.Index)
	c.Release()
}

// record notes how an item's task ended, and lets it out of the budget.
func (c *consume[T]) record(item call.Fed[T], e *retry.Ending) {
	defer c.Engine.Budget.Release(item.Size)
	if e == nil {
		c.Succeeded()
	} else {
		c.Record(item.Index, item.Value, e)
	}
}
