package gate

import (
	"time"

	"github.com/stride-go/stride/internal/retry"
)

// A watch is a gate's one timer, for what no try can do because none of them ends. Each such job says when it is
// due: ending a delay (dispatch.go), asking for a report (bell.go), noticing that tries block (look.go), and growing
// a stalled limit (stall.go).
type watch struct {
	owner Owner
	timer *time.Timer   // nil while none is pending
	due   time.Duration // when it fires
	round uint32        // tells the pending timer from one that was replaced

	bursts  bool // some holder runs many tries between reports
	lookout lookout
}

// arm makes sure that the timer fires no later than it is needed. It is dropped
// as soon as the gate is idle, so that it never outlives a call or a synctest bubble.
func (g *Gate) arm(now time.Duration) {
	w := &g.watch
	if g.idle() {
		w.stop()
		w.lookout.reset()
		if g.suspended != closed {
			g.suspended = nil // It may belong to a synctest bubble too.
		}
		return
	}
	due := min(g.delay.until, g.deadlockAt(), g.bellDue(now))
	if g.line.waiting > 0 && !g.rule.Fixed() {
		grows := min(g.lookDue(now), g.stallDue())
		due = min(due, max(grows, g.paced, g.downstream.PausedUntil()))
	}
	// Never 0: a synctest bubble runs such a timer on the caller, and Go 1.26's race
	// detector crashes when two goroutines do that at once.
	due = max(due, now+1)
	if due == retry.Never || w.timer != nil && w.due <= due {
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

// tick does the jobs that are due. Delays end as it unlocks g.
func (g *Gate) tick(round uint32) {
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
	g.ringForBursts()
	readFileLimit() // It may have changed, and so may GOMAXPROCS.
	g.rule.SetBounds(g.bounds())
	if g.running < g.rule.Limit() || g.heldBack(now) || !g.pressed() {
		w.lookout.putOff(now)
		return
	}
	g.see(now, 1)
	g.growIfStalled(now)
	now = g.lookIfDue(now)
}
