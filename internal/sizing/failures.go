package sizing

import (
	"cmp"
	"fmt"
	"time"
)

const (
	// The share of tries that may fail without a cut stays between these.
	leastFailing, mostFailing = 0.08, 0.97
	// failureMemory is about how many tolerated failures that share rests on.
	failureMemory = 40
	// fewStrays is how many failures may come together by chance.
	fewStrays = 3
	// settled is how many tries without trouble make it unlikely that failures come from bad items.
	settled = 500
	// Failures may bunch by chance: so many, and their share of so many tries more than are in flight.
	bunchFailures, bunchTries = 2, 50
	// A slow failure that the load does not explain counts as this much of a quick one. Before the first
	// success, one is slow from shortestTimeout.
	slowDoubt, shortestTimeout = 0.35, time.Second
	// While tries are few, the bound takes a step for each minute and idleRounds rounds that pass.
	idleRounds = 64
	// A step up takes fewestPassed successes. Each step that fails, and so loses an item, doubles that up to mostPassed.
	fewestPassed, mostPassed = 8, 1024
)

// failures bounds the limit so that failures that go with the load, such as timeouts, stay rare.
//
// Each lowers the bound by one, so the tries that remain are those that the downstream took. Then it
// climbs again: seldom if the last step failed, and by twice as much after each step that did not.
// Failures that go on at a load that the downstream is known to take are strays, and are tolerated.
type failures struct {
	at, found, step int // the bound, or 0; where the last failure left it; its last move up
	moved           time.Duration
	passed, needed  int           // successes since then, and how many it takes before the first step
	lag, quickest   time.Duration // what the last failure took, and the quickest success since

	known, before int           // the highest load at which a try has succeeded since failed, and before that spell
	failed        time.Duration // the last failure that was not tolerated
	inSpell       bool          // no try that started since then has succeeded
	drained       time.Duration // when the tries have ended that ran as failures began

	share, lately, debt  float64 // of tries that may fail, and that did; the credit that has been used
	doubt, errors, tries float64 // that failures go with the load, and the counts since that was 0
}

func (f *failures) bound() int {
	if f == nil || f.at == 0 {
		return unbounded
	}
	return f.at
}

func (f *failures) allow(limit int) {
	if f != nil && f.at > 0 {
		f.at = max(f.at, limit)
	}
}

// start lets time stand in for successes.
func (f *failures) start(now time.Duration, t *Ticket, usual time.Duration) {
	t.known = int32(f.known)
	for period := time.Minute + idleRounds*usual; f.at > 0 && now-f.moved >= period; {
		f.climb(f.moved + period)
	}
}

func (f *failures) climb(now time.Duration) {
	f.step = max(1, 2*f.step)
	f.at, f.moved, f.passed = f.at+f.step, now, 0
	if f.step > max(4, f.found/4) && f.at > f.before {
		f.lift()
	}
}

func (f *failures) lift() { f.at, f.found, f.step, f.needed, f.quickest = 0, 0, 0, 0, 0 }

func (f *failures) succeed(now time.Duration, t Ticket, res Result) {
	n, took := float64(res.Tries), now-t.Start
	f.tries += n
	f.lately /= 1 + n*f.share/failureMemory
	f.share = max(leastFailing, min(f.share, 3*f.lately))
	f.debt = max(0, f.debt-f.share*n)
	if t.Start >= f.failed {
		f.known, f.inSpell = max(f.known, int(t.load)), false
	}
	if f.at == 0 {
		return
	}
	needed := max(f.needed, f.at/2)
	if f.step > 0 {
		needed = 2
	}
	f.quickest, f.passed = min(cmp.Or(f.quickest, took), took), f.passed+res.Tries
	if f.passed < needed || now-f.moved < min(2*f.lag, 10*took) || !res.Pressed || res.InFlight < f.at {
		return // A step waits until a failure from the last one would have come back.
	}
	// A slow failure may have been a timeout. If latency has risen towards it, a step would bring it back.
	switch near := took < f.lag && took > 2*f.quickest; {
	case near && 2*took > f.lag:
		return
	case near && 4*took > f.lag:
		f.step = 0
	}
	f.climb(now)
}

func (f *failures) fail(now time.Duration, t Ticket, res Result, usual time.Duration) {
	f.share = max(f.share, leastFailing)
	if f.at == 0 && f.debt+1 <= bunchFailures+f.share*float64(bunchTries+f.known) {
		f.lately += (1 - f.lately) * f.share / failureMemory
		f.debt += 1 - f.share
		return
	}
	if f.at == 0 && f.share == leastFailing && f.tries > settled {
		f.drained = now + usual + usual/2 // Until then a fallen capacity looks like strays.
	}
	if f.doubt == 0 {
		f.errors, f.tries = 0, 0
	}
	f.errors, f.tries = f.errors+1, f.tries+1
	// Three quick failures that the load does not explain make strays. Slow ones count for less:
	// they go on for long after a cut, while the downstream works off what it was sent.
	load := t.met(res)
	switch within := load <= max(1, min(int(t.known), f.known)) || t.Start >= f.moved && load <= f.found; {
	case !within, now < f.drained:
	case now-t.Start < cmp.Or(2*usual, shortestTimeout):
		f.doubt++
	default:
		f.doubt += slowDoubt
	}
	if !f.inSpell {
		f.before, f.inSpell = f.known, true
	}
	f.failed, f.known = now, min(f.known, res.InFlight-1)
	if f.doubt >= fewStrays {
		f.lately, f.doubt, f.debt = f.errors/f.tries, 0, 0
		f.share = min(max(2*f.lately, f.share, 2*leastFailing), mostFailing)
		f.lift()
		return
	}
	if f.step > 0 {
		f.needed = min(2*f.needed, mostPassed)
	}
	f.at = max(1, min(f.bound(), load)-1)
	if f.at < f.before-f.before/4 || f.needed == 0 {
		f.needed = fewestPassed
	}
	f.found, f.step, f.moved, f.passed, f.lag = f.at, 0, now, 0, now-t.Start
}

func (f *failures) reason() string {
	return fmt.Sprintf("the downstream takes about %d at once, and errors come with more", f.found)
}
