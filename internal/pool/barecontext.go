package pool

import (
	"context"
	"time"
	"unsafe"

	"github.com/stride-go/stride/internal/gate"
)

// A bareContext stands for a taskContext with no values, in one byte. A whole one for
// each empty task would keep the collector running, and halve the pool's speed.
// It exists only inside a contextBlock, and its value is its index there.
type bareContext uint8

// A contextBlock has the contexts of one worker's next tries. It never changes.
type contextBlock struct {
	place    *gate.Place
	first    uint64 // the Turn of the first
	pool     *Pool
	contexts [232]bareContext // fills 256 bytes
}

var blankBlock = func() (b contextBlock) {
	for i := range b.contexts {
		b.contexts[i] = bareContext(i)
	}
	return b
}()

// bareContext returns the context for the try that place is about to run.
func (l *local) bareContext(p *Pool, place *gate.Place) *bareContext {
	turn := place.Lease().Turn()
	if b := l.contexts; b != nil {
		if i := turn - b.first; i < uint64(len(b.contexts)) {
			return &b.contexts[i]
		}
	}
	l.contexts = &contextBlock{place, turn, p, blankBlock.contexts}
	return &l.contexts.contexts[0]
}

func (c *bareContext) whole() *taskContext {
	block := (*contextBlock)(unsafe.Add(unsafe.Pointer(c), -int(*c)-int(unsafe.Offsetof(blankBlock.contexts))))
	lease := block.place.LeaseAt(block.first + uint64(*c))
	if block.pool.engine.Capped() {
		lease = lease.Pinned()
	}
	return &taskContext{lease: lease, pool: block.pool, ends: block.pool.engine.Tasks}
}

var _ context.Context = (*bareContext)(nil)

func (c *bareContext) Deadline() (time.Time, bool) { return c.whole().Deadline() }
func (c *bareContext) Done() <-chan struct{}       { return c.whole().Done() }
func (c *bareContext) Err() error                  { return c.whole().Err() }
func (c *bareContext) String() string              { return c.whole().String() }
func (c *bareContext) Value(key any) any           { return c.whole().Value(key) }
