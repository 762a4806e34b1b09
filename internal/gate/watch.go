package gate

import (
	"cmp"
	"math/rand/v2"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/stride-go/stride/internal/retry"
	"github.com/stride-go/stride/internal/sizing"
)

const (
	// ringAfter is how long a holder may go on without a report. Its quick tries
	// may have turned slow, and the rule must hear of that.
	ringAfter = 2 * time.Millisecond
	// firstLookAgain is the wait after a first look that found no try blocked.
	// It doubles each time, up to lastLookAgain.
	firstLookAgain, lastLookAgain = 200 * time.Microsecond, time.Second
	// glances is how often one look yields, so that new tries get to run and block.
	glances = 8
	// sightings is how many looks in a row must find tries blocked, once they have
	// run for a while without that. Over a long run, one look is bound to be wrong.
	sightings = 3
	// promptly is how soon after items begin to wait one look is enough. While tries compute, a
	// timer fires only as a processor changes goroutines, and so just when a try blocks for a
	// moment, as it does while another starts a garbage collection.
	promptly = 5 * time.Millisecond
)

// yielding counts the looks of all gates that are waiting for their next glance. Calls
// that begin together look together, and must not take each other for tries that compute.
var yielding atomic.Int32

// A watch does what the tries cannot, because none of them finishes: it ends a
// pause, notices that tries block, and grows a stalled limit.
type watch struct {
	owner Owner
	timer *time.Timer   // nil while none is pending
	due   time.Duration // when it fires
	round uint64        // tells the pending timer from one that was replaced

	bursts    bool          // some holder runs many tries between reports
	looking   bool          // a goroutine is in look
	lookAt    time.Duration // no look before this
	lookAgain time.Duration
	sightings int           // looks in a row that found tries blocked
	prompt    time.Duration // a look before this is believed at once; 0: no item has waited
}

// arm makes sure that the timer fires no later than it is needed. It is dropped
// as soon as the gate is idle, so that it never outlives a call or a synctest bubble.
func (g *Gate) arm(now time.Duration) {
	w := &g.watch
	if g.idle() {
		w.stop()
		w.lookAt, w.lookAgain, w.sightings, w.prompt = 0, 0, 0, 0
		return
	}
	due := min(g.delay.until, g.deadlockAt())
	if w.bursts {
		due = min(due, now+ringAfter)
	}
	if g.line.waiting > 0 && !g.rule.Fixed() {
		w.prompt = cmp.Or(w.prompt, now+promptly)
		grows, ok := g.rule.StallsAt()
		if grows = max(grows, w.lookAt); !ok {
			grows = retry.Never
		}
		if g.rule.Cold() && !w.looking {
			grows = min(grows, w.lookAt)
		}
		due = min(due, max(grows, g.paced, g.downstream.PausedUntil()))
	}
	// Never 0: a synctest bubble runs such a timer on the caller, and Go 1.26's race
	// detector crashes when two goroutines do that at once.
	if due = max(due, now+1); due == retry.Never || w.timer != nil && w.due <= due {
		return
	}
	w.stop()
	if w.owner != nil {
		w.owner.Add(1)
	}
	round := w.round
	w.due, w.timer = due, time.AfterFunc(due-now, func() { g.tick(round) })
}

func (w *watch) stop() {
	if w.timer == nil {
		return
	}
	if w.timer.Stop() && w.owner != nil {
		w.owner.Done()
	}
	w.timer = nil
	w.round++
}

func (g *Gate) tick(round uint64) {
	w := &g.watch
	if w.owner != nil {
		defer w.owner.Done()
	}
	now := g.lock()
	defer func() { g.unlock(now) }()
	if round != w.round {
		return
	}
	w.timer = nil
	if w.bursts {
		w.bursts = false
		g.bell.Add(1)
	}
	lo, hi := g.bounds() // GOMAXPROCS may have changed.
	g.rule.SetBounds(lo, hi)
	if g.running < g.rule.Limit() || g.heldBack(now) || !g.pressed() {
		w.putOff(now)
		return
	}
	g.see(now, 1)
	g.rule.Stalled(now)
	if g.rule.Cold() && !w.looking && now >= w.lookAt {
		now = g.look(now)
	}
}

func (w *watch) putOff(now time.Duration) {
	w.lookAgain = min(max(2*w.lookAgain, firstLookAgain), lastLookAgain)
	w.lookAt = now + w.lookAgain/2 + rand.N(w.lookAgain/2)
}

// look tells the rule if tries block. It unlocks g meanwhile, and returns the new time.
//
// If fewer goroutines in the whole process want a processor than there are tries
// in flight, some of those tries are blocked. It must be so twice in a row, since
// a try that computes also blocks now and then, on a lock.
func (g *Gate) look(now time.Duration) time.Duration {
	w := &g.watch
	w.looking = true
	seen := 0
	for glance := 0; glance < glances && seen < 2 && g.rule.Cold() && g.line.waiting > 0; glance++ {
		held, finished := g.running, g.meter.succeeded
		g.unlock(now)
		if glance > 0 {
			yielding.Add(1)
			runtime.Gosched()
			yielding.Add(-1)
		}
		sight := scheduler(1 + int(yielding.Load()))
		now = g.lock()
		if seen++; !sight.Waiting(held) || g.running < held || !g.pressed() || g.meter.succeeded > finished+uint64(held) {
			seen = 0
		}
	}
	w.looking = false
	if w.convinced(now, seen >= 2, g.meter.succeeded) {
		g.rule.Blocked(now)
	}
	return now
}

// convinced takes in whether a look found tries blocked, and sets the time of the next.
func (w *watch) convinced(now time.Duration, blocked bool, succeeded uint64) bool {
	w.putOff(now)
	if w.sightings++; !blocked {
		w.sightings = 0
		return false
	}
	if w.sightings >= sightings || now < w.prompt && succeeded < sizing.Wave {
		return true
	}
	w.lookAt = now + firstLookAgain
	return false
}
