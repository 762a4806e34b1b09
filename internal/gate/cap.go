package gate

import (
	"sync"
	"sync/atomic"
)

// A Cap is a second, fixed gate, whose places are called seats. Most calls never need the gate.
type Cap struct {
	Seats int          // guarded by mu, once the Cap is in use
	Kept  atomic.Int32 // further free seats, which its first user takes without asking the gate

	mu   sync.Mutex // is taken before the gate's
	gate atomic.Pointer[Gate]
}

// Gate returns the gate.
func (c *Cap) Gate() *Gate {
	if c.gate.Load() == nil {
		c.mu.Lock()
		c.gate.CompareAndSwap(nil, Fixed(c.Seats))
		c.mu.Unlock()
		c.Pass()
	}
	return c.gate.Load()
}

// Pass gives the gate, if there is one, all Kept seats but one. With that one, the first user is never stopped.
func (c *Cap) Pass() {
	g := c.gate.Load()
	if g == nil {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for kept := c.Kept.Load(); kept > 1; kept = c.Kept.Load() {
		if c.Kept.CompareAndSwap(kept, 1) {
			c.Seats += int(kept - 1)
			g.SetBounds(c.Seats, c.Seats)
		}
	}
}
