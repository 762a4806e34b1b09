// Package crew starts, parks and wakes the goroutines of one call or pool, and knows
// when the last has gone. It knows nothing of what they do. docs/protocol.md argues
// that it loses no wake-up, and model/crew.pml checks that.
//
// A worker is in one of these states.
//
//	coming   It waits for a seat or a place, or has not yet looked for work. A crew has at most one.
//	serving  It runs tasks in its place.
//	polling  It has found none, and looks for a moment longer. A crew has at most one.
//	parked   It has no place, and sleeps until it is summoned or dismissed.
//
// The invariant: while work is ready, a crew's state is not 0, or some goroutine is
// about to call Nudge. So whoever adds work nudges, and whoever clears a bit of state
// looks for work afterwards and nudges if any is left. Conversely, whoever puts a
// worker in line, or takes the last work away, calls off a worker that is not needed.
package crew

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/stride-go/stride/internal/gate"
	"github.com/stride-go/stride/internal/wake"
)

// A Job is what a crew's workers do.
type Job interface {
	// Ready reports whether a task could start.
	Ready() bool
	// Backlog is the number of items that wait. It takes no lock.
	Backlog() int
	// Hire makes a worker, and sets its Loop.
	Hire() *Worker
}

// A Crew is the workers of one Job. The exported fields are set before the first Nudge.
type Crew struct {
	Gate   *gate.Gate
	User   gate.User
	From   gate.Lease      // the try that made the call; guarded by mu
	Labels context.Context // has the workers' pprof labels
	Parks  bool            // more work may come, so workers park when there is none
	Linger time.Duration   // if not 0, they leave after parking for this long
	Rested func()          // and this is called when the last has

	job   Job
	seats seats

	state  atomic.Uint32 // coming | polling
	halted atomic.Bool   // nothing more may start
	asks   atomic.Uint32 // the number of calls of Resummon

	// holds counts all that can still make work or is doing some: a worker from its
	// recruitment until it parks, a source, a paused task, an open pool. Only who has
	// a hold may add one, so 0 is final.
	holds atomic.Int64
	// Alive counts goroutines, and one more until holds is 0.
	Alive wake.Latch

	mu      sync.Mutex
	idle    []*Worker   // longest parked first
	next    *Worker     // the one that is coming
	sweeper *time.Timer // pending while idle workers linger
}

// The bits of Crew.state.
const (
	coming  = 1 << iota // a worker waits for a seat or a place, or has them and has not yet looked for work
	polling             // a worker is looking for work, and will look once more
)

// Start gives the caller the first hold.
func (c *Crew) Start(job Job) {
	c.job = job
	c.holds.Store(1)
	c.Alive.Init()
}

// Hold adds a hold for a caller that has one.
func (c *Crew) Hold() { c.holds.Add(1) }

// TryHold adds a hold for a caller that has none, unless the crew has ended.
func (c *Crew) TryHold() bool {
	for {
		n := c.holds.Load()
		if n == 0 || c.holds.CompareAndSwap(n, n+1) {
			return n > 0
		}
	}
}

// Drop gives up a hold. The last one sends the parked workers away.
func (c *Crew) Drop() {
	if c.holds.Add(-1) > 0 {
		return
	}
	c.mu.Lock()
	c.dismiss(len(c.idle))
	if c.sweeper != nil {
		c.sweeper.Stop()
	}
	c.mu.Unlock()
	c.Alive.Done()
}

// Ended reports whether the last hold has been dropped.
func (c *Crew) Ended() bool { return c.holds.Load() == 0 }

// Nudge makes sure that a worker will look for work. The caller has a hold.
func (c *Crew) Nudge() {
	if c.state.Load() == 0 {
		c.recruit()
	}
}

// Relay nudges if any item waits. A worker calls it before a task, which may block.
func (c *Crew) Relay() {
	if c.state.Load() == 0 {
		c.recruitIfNeeded()
	}
}

func (c *Crew) recruitIfNeeded() {
	if c.job.Backlog() > 0 {
		c.recruit()
	}
}

func (c *Crew) recruit() {
	if c.summon() {
		c.Recheck()
	}
}

// Recheck calls off a coming worker for which nothing waits. Others may keep a
// shared gate for long, and until then its hold would keep the crew from ending.
// The caller has a hold.
func (c *Crew) Recheck() {
	for again := true; again; {
		again = c.job.Backlog() == 0 && c.withdraw() && c.job.Backlog() > 0 && c.summon()
	}
}

// Resummon makes a coming worker ask again, because what it may ask for has changed.
// The caller has a hold.
func (c *Crew) Resummon() {
	c.asks.Add(1)
	if c.withdraw() {
		c.Relay()
	}
}

// Borrow lets the workers borrow the place of another try than before. The caller has a hold.
func (c *Crew) Borrow(from gate.Lease) {
	c.mu.Lock()
	c.From = from
	c.mu.Unlock()
	c.Resummon()
}

// summon makes a worker come, unless one is coming or polling.
func (c *Crew) summon() bool {
	for summoned := false; ; summoned = true {
		if !c.state.CompareAndSwap(0, coming) {
			return summoned
		}
		c.Hold()
		asks := c.asks.Load()
		c.mu.Lock()
		if last := len(c.idle) - 1; last >= 0 {
			c.next, c.idle[last], c.idle = c.idle[last], nil, c.idle[:last]
		} else {
			c.next = c.enlist(c.job.Hire())
		}
		w, from := c.next, c.From
		c.mu.Unlock()
		w.request(from)
		// Halt or Resummon may have come too early to find the request.
		if halted := c.halted.Load(); !halted && c.asks.Load() == asks || !c.withdraw() || halted {
			return true
		}
	}
}

// withdraw calls off the coming worker, and reports whether it was still waiting.
// Unless the crew is halted, the caller must have a hold and look for work afterwards.
func (c *Crew) withdraw() bool {
	if c.state.Load()&coming == 0 {
		return false
	}
	c.mu.Lock()
	w := c.next
	c.mu.Unlock()
	if w == nil || !w.withdraw() {
		return false
	}
	if w.wake != nil {
		c.park(w)
	}
	c.state.And(^uint32(coming))
	c.Drop()
	return true
}

// Halt calls off the coming worker for good, once Job.Ready has turned false for good.
func (c *Crew) Halt() {
	c.halted.Store(true)
	c.withdraw()
}
