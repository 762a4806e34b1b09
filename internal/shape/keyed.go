package shape

import (
	"context"
	"sync"

	"github.com/stride-go/stride/internal/call"
	"github.com/stride-go/stride/internal/engine"
	"github.com/stride-go/stride/internal/retry"
)

// ConsumeByKey is stride.ConsumeByKey.
func ConsumeByKey[T any, K comparable](ctx context.Context, cfg *engine.Config, src call.Source[T], key func(T) K, fn func(context.Context, T) error) error {
	c := &byKey[T, K]{key: key, fn: fn, last: make(map[K]*keyed[T, K])}
	c.Begin(ctx, cfg, c, -1)
	c.Open(&c.Engine, engine.FixedBuffer(cfg.BufferOr(engine.DefaultBuffer)))
	call.Feed(&c.Call, &c.Intake, src, c.admit)
	return c.Complete()
}

type keyed[T any, K comparable] struct {
	call.Fed[T]
	key  K
	next *keyed[T, K] // the following item with that key
}

type byKey[T any, K comparable] struct {
	call.Call[*keyed[T, K]]
	engine.Intake[*keyed[T, K]] // its queue has only the first item of each key

	key func(T) K
	fn  func(context.Context, T) error

	keysMu sync.Mutex         // guards last, next, and pushes
	last   map[K]*keyed[T, K] // the newest item of each key in use
}

func (c *byKey[T, K]) admit(item call.Fed[T], _ any) bool {
	k := &keyed[T, K]{Fed: item, key: c.key(item.Value)}
	c.keysMu.Lock()
	defer c.keysMu.Unlock()
	if before := c.last[k.key]; before != nil {
		before.next = k
	} else {
		c.Queue.Push(k)
		c.Engine.Nudge()
	}
	if same := k.key; same == k.key { // A NaN equals no key, and could never be deleted.
		c.last[k.key] = k
	}
	return true
}

func (c *byKey[T, K]) Take(r *engine.Runner) (engine.Task[*keyed[T, K]], bool) {
	t, ok := c.Intake.Take(r)
	if ok {
		t.Past = pastOf(c.Engine.Config, t.Item.Size)
	}
	return t, ok
}

func (c *byKey[T, K]) Run(ctx context.Context, k *keyed[T, K]) error { return c.fn(ctx, k.Value) }

// End lets the next item of k's key run. It need not nudge: its worker goes on to
// take a task or to leave, and both do.
func (c *byKey[T, K]) End(k *keyed[T, K], e *retry.Ending) {
	record(&c.Call, &k.Fed, e)
	c.keysMu.Lock()
	if k.next == nil {
		delete(c.last, k.key)
	} else {
		c.Queue.Push(k.next)
	}
	c.keysMu.Unlock()
	c.Release()
}
