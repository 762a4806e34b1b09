package sizing

import (
	"fmt"
	"time"
)

// strayFall is how far the accepted rate must follow the pace down, in logarithms, to prove refusals stray.
const strayFall = 0.3

// mostExcuses bounds how many true refusals are overlooked after bad items.
const mostExcuses = 64

// settled is how many tries without trouble make it unlikely that failures come from bad items.
const settled = 500

// refusals bounds the limit, and spaces the starts, so that errors that go with the load
// stay rare. An error that is not tolerated has one of three causes:
//
//   - It came at a higher load than the downstream is known to take: that is a wall.
//   - Otherwise, if it is a refusal, the downstream may cap the tries a second: that is a pace.
//   - If errors go on although wall and pace give way, they are strays, and are tolerated.
type refusals struct {
	wall             wall
	pace             pace
	refused, failing tolerance

	known   int           // the highest load at which a try has succeeded since erred
	erred   time.Duration // the last error that was not tolerated
	inSpell bool          // no try that started since then has succeeded
	drained time.Duration // when the tries have ended that ran as failures began; until then a fallen capacity looks like strays
	before  int           // known, as the present spell of errors began

	excuses float64 // refusals that may be put down to bad items
}

// excuse takes back what a bad item has caused. Its first refusal looked like any other, so the
// next ones are put down to items like it. Unless a refused item has been helped by wall or pace, they go.
func (r *refusals) excuse(hopeful bool) {
	switch {
	case !hopeful:
		r.wall, r.pace, r.excuses = wall{}, pace{}, r.excuses+mostExcuses/4
	case r.excuses < 1:
		r.pace.loosen()
		r.wall.doubt()
	}
	r.excuses = min(r.excuses+1.5, mostExcuses)
}

func newRefusals() refusals {
	return refusals{
		refused: tolerance{least: 0.025, most: 0.23, likely: 0.08, credit: 3, proof: 1},
		failing: tolerance{least: 0.08, most: 0.97, likely: 1, credit: 6, proof: 1},
	}
}

func (r *refusals) bound() int {
	if r.wall.at == 0 {
		return unbounded
	}
	return r.wall.at
}

func (r *refusals) allow(limit int) {
	if r.wall.at > 0 {
		r.wall.at = max(r.wall.at, limit)
	}
}

func (r *refusals) start(now time.Duration, t *Ticket, usual time.Duration) {
	t.known = int32(r.known)
	r.wall.age(now, usual)
	r.pace.start(now, usual)
}

func (r *refusals) succeeded(now time.Duration, t Ticket, res Result) {
	r.refused.earn(res.Tries, res.InFlight)
	r.failing.earn(res.Tries, res.InFlight)
	if t.Start >= r.erred {
		r.known, r.inSpell = max(r.known, int(t.load)), false
	}
	r.wall.pass(now, t, res)
}

func (r *refusals) failed(now time.Duration, t Ticket, res Result, usual time.Duration) {
	if r.wall.at == 0 && r.failing.covers() {
		return
	}
	if r.wall.at == 0 && r.failing.share == r.failing.least && r.failing.tries > settled {
		r.drained = now + usual + usual/2
	}
	// Three quick failures that the load does not explain make strays. Slow ones count for less:
	// they go on for long after a cut, while the downstream works off what it was sent.
	doubt := 0.0
	switch within := r.note(now, t, res); {
	case !within, now < r.drained:
	case now-t.Start < 2*usual:
		doubt = 1.0 / 3
	default:
		doubt = 0.35 / 3
	}
	if r.failing.learn(doubt, res.InFlight) {
		r.wall = wall{}
	} else {
		r.wall.hit(now, t, res, r.before)
	}
}

func (r *refusals) refuse(now time.Duration, t Ticket, res Result, usual time.Duration) {
	if r.pace.count(now, t); res.Doubtful {
		return
	}
	if r.excuses >= 1 && res.Pause == 0 {
		r.excuses--
		return
	}
	learned := r.refused.share > r.refused.least
	calm := learned || r.wall.at == 0 && r.pace.slack(now) && res.Pause == 0
	if calm && r.refused.covers() {
		return
	}
	if learned {
		r.refused.share, r.refused.proof = 0, min(1.5*r.refused.proof, 4) // They were no strays after all.
	}
	within, fall := r.note(now, t, res), 0.0
	switch {
	case !within:
		r.wall.hit(now, t, res, r.before)
	case usual > 0 && t.Start >= r.pace.resumed: // A downstream that has never served, or was frozen, shows no rate.
		if r.pace.gap > 0 && t.Start >= r.pace.last {
			r.wall.strain(now, t.met(res))
		}
		fall = r.pace.slow(now)
		r.wall.doubt()
	}
	// Under a true cap the accepted rate stays put. If it keeps falling with our pace, these are strays.
	if r.refused.learn(fall/strayFall, res.InFlight) {
		r.pace.loosen()
	}
	// A downstream that is closed for a time says nothing about how many it takes.
	switch alone := res.InFlight == 1; {
	case usual == 0 && alone:
		r.wall.price = 0
	case usual > 0 && (within && alone || res.Pause > 0):
		r.allow(r.before * 3 / 4)
	}
}

// within reports whether a try met no more load than the downstream is known to take.
func (r *refusals) within(t Ticket, res Result) bool {
	load := t.met(res)
	return load <= max(1, min(int(t.known), r.known)) || t.Start >= r.wall.moved && load <= r.wall.found
}

// note files an error, and reports whether it came within a load that the downstream takes.
func (r *refusals) note(now time.Duration, t Ticket, res Result) (within bool) {
	within = r.within(t, res)
	if !r.inSpell {
		r.before, r.inSpell = r.known, true
	}
	r.erred, r.known = now, min(r.known, res.InFlight-1)
	return within
}

func (r *refusals) reason() string {
	switch {
	case r.pace.gap > 0 && r.pace.rate < 1:
		return fmt.Sprintf("the downstream takes about %.0f a minute, and refuses more", 60*r.pace.rate)
	case r.pace.gap > 0:
		return fmt.Sprintf("the downstream takes about %.0f a second, and refuses more", r.pace.rate)
	}
	return fmt.Sprintf("the downstream takes about %d at once, and errors come with more", r.wall.found)
}
