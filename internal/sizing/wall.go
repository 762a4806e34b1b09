package sizing

import (
	"cmp"
	"time"
)

const (
	// leastPatience is the fewest successes before a step past a new wall. Each step that is
	// refused doubles it, up to refusalPatience, or failurePatience where an error loses an item.
	leastPatience, refusalPatience, failurePatience = 8, 128, 1024
	// pauseWorth is how many times its length a pause must be earned back before another is risked.
	pauseWorth = 25
	// mostStrains is how many refusals in a row show that a wall stands a little too high.
	mostStrains = 2
)

// A wall is a limit above which errors came. Each lowers it by one, so the tries that
// remain are exactly those that the downstream took. Then it climbs again: seldom if the
// last step was refused, and by twice as much after each step that was not.
type wall struct {
	at    int // 0: none
	found int // where the last error left it
	step  int // its last move up; 0 after an error

	moved    time.Duration
	passed   int           // successes since then
	patience int           // how many it takes before the first step
	lag      time.Duration // what an error took, lately
	price    time.Duration // pauseWorth times the pause that came with the last
	quickest time.Duration // of the successes under this wall
	fatal    bool          // the last was a failure, which loses its item
	before   int           // the load that was taken before the errors began
	strains  int           // refusals in a row that came close to this wall in spite of a pace
}

func (w *wall) hit(now time.Duration, t Ticket, res Result, before int) {
	most := refusalPatience
	if w.fatal = res.Outcome != Refusal; w.fatal {
		most = failurePatience
	}
	at := t.met(res)
	if w.price = 0; w.at > 0 { // One refusal alone may have had nothing to do with the load.
		at, w.price = min(w.at, at), pauseWorth*res.Pause
	}
	if w.step > 0 {
		w.patience = min(2*w.patience, most)
	}
	w.at = max(1, at-1)
	if w.before = before; w.at < before-before/4 || w.patience == 0 {
		w.patience = leastPatience
	}
	w.found, w.step, w.moved, w.passed = w.at, 0, now, 0
	w.lag, w.strains = now-t.Start, 0
}

// strain counts a refusal that came in spite of a pace, at a load that was taken before. Tries on
// their way to the downstream or back hold none of its slots, so a wall can be found a little
// too high. If such refusals keep coming close to it, it gives way by up to an eighth.
func (w *wall) strain(now time.Duration, load int) {
	least := w.found - w.found/8
	if w.strains++; load <= least {
		w.strains = 0
	}
	if w.strains >= mostStrains && w.at > least {
		w.at, w.step, w.moved, w.passed = min(w.at, load)-1, 0, now, 0
	}
}

// stagger is the least time between two starts during a step. A cap on the rate that allows no
// burst refuses tries that start together, and would pass for a wall at one.
func (w *wall) stagger(usual time.Duration) time.Duration {
	if gap := usual * 2 / 3 / time.Duration(max(w.at, 1)); w.step > 0 && !w.fatal && gap > time.Millisecond {
		return gap
	}
	return 0
}

// doubt brings the next step forward, since an error has come that the wall does not explain.
func (w *wall) doubt() { w.patience = min(w.patience, leastPatience) }

// pass counts a success. A step waits until an error from the last one would have come back.
func (w *wall) pass(now time.Duration, t Ticket, res Result) {
	if w.at == 0 {
		return
	}
	need, wait := max(w.patience, w.at/2), 2*w.lag+w.price
	if w.step > 0 {
		need, wait = 2, 2*w.lag
	}
	took := now - t.Start
	w.quickest = min(cmp.Or(w.quickest, took), took)
	if w.passed += res.Tries; w.passed < need || now-w.moved < min(wait, 10*took+w.price) || !res.Pressed || res.InFlight < w.at {
		return
	}
	// A slow failure may have been a timeout. If latency has risen towards it, a step would bring it back.
	switch near := w.fatal && took < w.lag && took > 2*w.quickest; {
	case near && 2*took > w.lag:
		return
	case near && 4*took > w.lag:
		w.step = 0
	}
	w.climb(now)
}

func (w *wall) climb(now time.Duration) {
	w.step = max(1, 2*w.step)
	if w.at += w.step; w.step > max(4, w.found/4) && w.at > w.before {
		*w = wall{}
	}
	w.moved, w.passed = now, 0
}

// age lets time stand in for successes.
func (w *wall) age(now, usual time.Duration) {
	for period := time.Minute + 64*usual + w.price; w.at > 0 && now-w.moved >= period; {
		w.climb(w.moved + period)
	}
}
