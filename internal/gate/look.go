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

// A lookout notices that tries block, while items wait and none of the tries reports.
type lookout struct {
	at        time.Duration // no look before this
	again     time.Duration // the wait that led to that
	prompt    time.Duration // a look before this is believed at once; 0: no item has waited
	sightings int32         // looks in a row that found tries blocked
	looking   bool          // a goroutine is in look
}

// lookDue is when the next look is worth making, given that items wait.
func (g *Gate) lookDue(now time.Duration) time.Duration {
	l := &g.watch.lookout
	l.prompt = cmp.Or(l.prompt, now+promptly)
	if l.looking || !g.rule.Watchful() {
		return retry.Never
	}
	return l.at
}

// lookIfDue unlocks g during a look, and returns the new time.
func (g *Gate) lookIfDue(now time.Duration) time.Duration {
	switch l := &g.watch.lookout; {
	case l.looking || now < l.at:
	case g.rule.Cold():
		return g.look(now)
	case g.rule.Watchful(): // The sight that came with this tick is all that it needs.
		l.putOff(now)
	}
	return now
}

func (l *lookout) reset() { *l = lookout{looking: l.looking} }

func (l *lookout) putOff(now time.Duration) {
	l.again = min(max(2*l.again, firstLookAgain), lastLookAgain)
	l.at = now + l.again/2 + rand.N(l.again/2)
}

// look tells the rule if tries block. It unlocks g meanwhile, and returns the new time.
//
// If fewer goroutines in the whole process want a processor than there are tries
// in flight, some of those tries are blocked. It must be so twice in a row, since
// a try that computes also blocks now and then, on a lock.
func (g *Gate) look(now time.Duration) time.Duration {
	l := &g.watch.lookout
	l.looking = true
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
		seen++
		if !sight.Waiting(held) || g.running < held || !g.pressed() || g.meter.succeeded > finished+uint64(held) {
			seen = 0
		}
	}
	l.looking = false
	if l.convinced(now, seen >= 2, g.meter.succeeded) {
		g.rule.SeeBlocked(now, process(1), g.running)
	}
	return now
}

// convinced takes in whether a look found tries blocked, and sets the time of the next.
func (l *lookout) convinced(now time.Duration, blocked bool, succeeded uint64) bool {
	l.putOff(now)
	l.sightings++
	if !blocked {
		l.sightings = 0
		return false
	}
	if l.sightings >= sightings || now < l.prompt && succeeded < sizing.Wave {
		return true
	}
	l.at = now + firstLookAgain
	return false
}
