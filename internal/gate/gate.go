// Package gate counts places, hands them out in order, and lends them to nested work.
//
// A Gate feeds what it sees to the sizing rule and follows the rule's limit. It
// owns no goroutine, and has a timer only while it is in use.
package gate

import (
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/stride-go/stride/internal/broadcast"
	"github.com/stride-go/stride/internal/sizing"
)

// Ceiling is the default upper bound of a limit.
func Ceiling() int { return max(256, 4*runtime.GOMAXPROCS(0)) }

// A Gate admits at most its limit of tries. The zero value has the default bounds.
type Gate struct {
	limit atomic.Int64  // a copy of the rule's; 0 before first use
	bell  atomic.Uint32 // changes when holders must report after their present try

	resized broadcast.List

	mu      sync.Mutex // guards the rest, and the fields of every Place of this gate
	lo, hi  int        // the bounds as given; 0 means the default
	rule    sizing.Rule
	running int  // places held; a lent one counts once
	line    line // requests for a place, oldest first
	meter   Meter

	epoch   time.Time
	latest  time.Duration // the last reading of the clock
	paused  time.Duration // no try starts before this: the downstream asked for it
	paced   time.Duration // nor before this: the rule spaces the starts
	crowded time.Duration // just after an item was last seen to wait
	watch   watch
}

// clockJump is less than the way from a synctest bubble's clock to the real one,
// and more than any gate stays unused. Counting such jumps would overflow a Duration.
const clockJump = 10 * 365 * 24 * time.Hour

// lock locks g, sets it up on first use, and returns the time.
func (g *Gate) lock() time.Duration {
	g.mu.Lock()
	if g.limit.Load() == 0 {
		g.setUp()
		return 0
	}
	now := time.Since(g.epoch)
	if now < g.latest || now-g.latest > clockJump {
		// The caller is on another clock, as inside a synctest bubble.
		g.epoch, now = time.Now().Add(-g.latest), g.latest
	}
	g.latest = now
	return now
}

func (g *Gate) setUp() {
	lo, hi := g.bounds()
	g.rule.Init(lo, hi, runtime.GOMAXPROCS(0))
	g.limit.Store(int64(g.rule.Limit()))
	g.epoch = time.Now()
}

// unlock hands out whatever places are free, and unlocks g.
func (g *Gate) unlock(now time.Duration) {
	if limit := int64(g.rule.Limit()); limit != g.limit.Load() {
		g.limit.Store(limit)
		g.bell.Add(1)
		g.resized.Wake()
	}
	g.dispatch(now)
	g.arm(now)
	g.mu.Unlock()
}

func (g *Gate) dispatch(now time.Duration) {
	for p := g.line.first; p != nil && g.free(now); {
		next := p.next
		if !p.BorrowOnly {
			g.grant(now, p, nil)
		}
		p = next
	}
}

func (g *Gate) bounds() (lo, hi int) {
	lo = max(g.lo, 1)
	if g.hi == 0 {
		return lo, max(lo, Ceiling())
	}
	return lo, g.hi
}

func (g *Gate) opensAt() time.Duration { return max(g.paused, g.paced) }

func (g *Gate) free(now time.Duration) bool {
	return g.running < g.rule.Limit() && now >= g.opensAt()
}

// pressed reports whether any item waits for a place.
func (g *Gate) pressed() bool {
	for p := g.line.first; p != nil; p = p.next {
		if p.Holder.Backlog() > 0 {
			return true
		}
	}
	return false
}

// An Owner counts goroutines, as a sync.WaitGroup does.
type Owner interface {
	Add(delta int)
	Done()
}

// Init sets the bounds of a gate that nobody uses yet. If owner is not nil, it
// counts the goroutines of the gate's timer, so that they can be waited for.
func (g *Gate) Init(lo, hi int, owner Owner) { g.lo, g.hi, g.watch.owner = lo, hi, owner }

// SetBounds changes the bounds. Tries that are running finish.
func (g *Gate) SetBounds(lo, hi int) {
	now := g.lock()
	g.lo, g.hi = lo, hi
	lo, hi = g.bounds()
	g.rule.SetBounds(lo, hi)
	g.unlock(now)
}

// Limit is the number of places.
func (g *Gate) Limit() int {
	if g.limit.Load() == 0 {
		g.unlock(g.lock())
	}
	return int(g.limit.Load())
}

// Resized is woken after each change of Limit.
func (g *Gate) Resized() *broadcast.List { return &g.resized }

// Bell returns a number that changes when a holder that runs many tries between
// reports must report after the present one.
func (g *Gate) Bell() uint32 { return g.bell.Load() }

// Insist raises the limit by one for a request that is waiting and cannot wait
// long, unless more at once has been seen not to help.
func (g *Gate) Insist() {
	now := g.lock()
	if g.line.first != nil && g.running >= g.rule.Limit() && now >= g.opensAt() {
		g.rule.Insist(now)
	}
	g.unlock(now)
}

// Stats has the fields of stride.Stats.
type Stats struct {
	Limit, Running, Waiting       int
	Succeeded, Failed, Overloaded uint64
	Throughput                    float64
	Latency                       time.Duration
	Reason                        string
}

// Stats describes the gate. If m is not nil, the figures about finished tries are m's.
func (g *Gate) Stats(m *Meter) Stats {
	now := g.lock()
	defer g.unlock(now)
	if m == nil {
		m = &g.meter
	}
	s := m.stats(now)
	s.Limit, s.Running, s.Reason = g.rule.Limit(), g.running, g.rule.Reason()
	for p := g.line.first; p != nil; p = p.next {
		s.Waiting += p.Holder.Backlog()
	}
	if now < g.paused {
		s.Reason = "paused for " + (g.paused - now).Round(time.Millisecond).String() + ", as the downstream asked"
	}
	return s
}
