// Package gate counts places, hands them out in turn, and lends them to nested work.
//
// A Gate tells the sizing rule and the retry policy of each try. The one says how many may
// run, and the other when they may start. It owns no goroutine, and has a timer only while
// it is in use.
//
// A Place is in one of these states, and changes only under its gate's lock.
//
//	free       It has not been requested, or has been released.
//	waiting    It is in line (line.go), and may also wait to borrow the place of the try around it.
//	held       Its holder runs a try in it.
//	lent       A borrower runs in it, and it waits for that one to end (lend.go).
//	suspended  Its try is blocking, and has given it back for now (suspend.go).
//
// A place and its borrowers form a chain, of which only the last runs.
//
// The invariant: running is the number of chains whose last place is not suspended, and it rises only
// while it is under the limit, except to end a deadlock with a visitor. Whenever the lock is free,
// either running has reached the limit, or the line is empty, or the timer is set for when its first may start.
package gate

import (
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/stride-go/stride/internal/recall"
	"github.com/stride-go/stride/internal/retry"
	"github.com/stride-go/stride/internal/sizing"
	"github.com/stride-go/stride/internal/wake"
)

// A Gate admits at most its limit of tries. The zero value has the default bounds.
type Gate struct {
	limit           atomic.Int64  // a copy of the rule's; 0 before first use
	bell            atomic.Uint32 // changes when holders must report after their present try
	probing, served atomic.Bool   // copies of the downstream's
	slowed          atomic.Bool   // a try may have to wait although a place is free

	resized wake.List

	mu         sync.Mutex // guards the rest, and the fields of every Place and User of this gate
	lo, hi     int        // the bounds as given; 0 means the default
	rule       sizing.Rule
	downstream retry.Downstream
	meter      Meter
	visit      recall.Visit
	private    bool // it is one call's or one pool's own

	running   int // places held; a lent one counts once
	line      line
	strangers list     // the requests that have no place to borrow, oldest first
	visitors  []*Place // strangers that were lent one all the same
	delay     delay
	suspended chan struct{} // see Lease.Suspended

	epoch   time.Time
	latest  time.Duration // the last reading of the clock
	paced   time.Duration // no try starts before this: the rule spaces the starts
	lastEnd time.Duration
	crowded time.Duration // just after an item was last seen to wait
	watch   watch
}

// A User is a call, a pool or one request. It must be used with one gate only.
type User struct {
	retry.Caller
	Key        Key // nil unless the gate is one key's
	Class      Class
	StepsAside bool        // it waits out a pause of its own account elsewhere; see Place.Later
	Meter      *Meter      // if not nil, counts its tries too
	Rated      bool        // its tries wait for a rate first, and begin with Place.Restart
	Urgent     atomic.Bool // it has been cancelled, so its requests wait for no pause

	places   int  // that it holds
	reserved bool // its next request goes first, since a Reserves request has waited for it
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
	g.downstream.Advance(now, g.idle())
	return now
}

func (g *Gate) setUp() {
	lo, hi := g.bounds()
	g.rule.Init(lo, hi, runtime.GOMAXPROCS(0))
	g.visit.Begin(&g.rule)
	g.limit.Store(int64(g.rule.Limit()))
	g.epoch, g.delay.until = time.Now(), retry.Never
}

// unlock hands out whatever places are free, and unlocks g.
func (g *Gate) unlock(now time.Duration) {
	if limit := int64(g.rule.Limit()); limit != g.limit.Load() {
		g.limit.Store(limit)
		g.bell.Add(1)
		g.resized.Wake()
	}
	if probing := g.downstream.Probing(); probing != g.probing.Load() {
		g.probing.Store(probing)
		g.delay.until = 0
	}
	if g.downstream.Served() && !g.served.Load() {
		g.served.Store(true)
	}
	if slowed := now < g.paced || !g.downstream.Calm(now); slowed != g.slowed.Load() {
		g.slowed.Store(slowed)
	}
	g.dispatch(now)
	g.arm(now)
	g.mu.Unlock()
}

func (g *Gate) idle() bool { return g.running == 0 && g.line.waiting == 0 }

// pressed reports whether any item waits for a place. It takes a long line for a yes.
func (g *Gate) pressed() bool {
	const long = 8
	if g.line.waiting > long {
		return true
	}
	for p := range g.line.all() {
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

// Fixed returns a gate with n places.
func Fixed(n int) *Gate { return &Gate{lo: n, hi: n} }

// SetBounds changes the bounds. Tries that are running finish.
func (g *Gate) SetBounds(lo, hi int) {
	now := g.lock()
	g.lo, g.hi = lo, hi
	lo, hi = g.bounds()
	g.rule.SetBounds(lo, hi)
	g.unlock(now)
}

// Hurry makes u urgent, also in the requests that it has made.
func (g *Gate) Hurry(u *User) {
	now := g.lock()
	u.Urgent.Store(true)
	g.delay.until = 0
	g.unlock(now)
}

// Limit is the number of places.
func (g *Gate) Limit() int {
	if g.limit.Load() == 0 {
		g.unlock(g.lock())
	}
	return int(g.limit.Load())
}

// Probing reports whether the downstream refuses every try. It takes no lock.
func (g *Gate) Probing() bool { return g.probing.Load() }

// Slowed reports whether a try may have to wait although a place is free. It takes no lock.
func (g *Gate) Slowed() bool { return g.slowed.Load() }

// Vacant reports whether a request of u would be granted at once.
func (g *Gate) Vacant(u *User) bool {
	now := g.lock()
	defer g.unlock(now)
	return g.line.waiting == 0 && !g.full() && g.startsAt(now, &Place{User: u}) <= now
}

// Served reports whether any try has succeeded. It takes no lock.
func (g *Gate) Served() bool { return g.served.Load() }

// Resized is woken after each change of Limit.
func (g *Gate) Resized() *wake.List { return &g.resized }

// Bell returns a number that changes when a holder that runs many tries between
// reports must report after the present one.
func (g *Gate) Bell() uint32 { return g.bell.Load() }

// Bounded reports whether the upper bound was given, and is not the default ceiling.
func (g *Gate) Bounded() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.hi != 0
}
