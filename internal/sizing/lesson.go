package sizing

import "time"

// doubtBetweenCalls is the share of a belief that is forgotten from one call to the next.
const doubtBetweenCalls = 0.02

// A Lesson is what a call whose tries wait has learned. It does not change, and holds nothing of the call's.
type Lesson struct {
	Limit int // for the next call to start with

	max     int // of the rule that learned it
	trusted int // up to this load, the next call need not watch latency
	slowest time.Duration
	belief  belief
	low     bool // learner.low
}

// Suits reports whether l was learned under r's upper bound. It is of no use under another.
func (l *Lesson) Suits(r *Rule) bool { return l.max == r.max }

// Resume starts r, which has had no try, with l and at the given limit.
func (r *Rule) Resume(l *Lesson, limit int) {
	r.wake(limit)
	r.latency.lesson, r.slowest = l, l.slowest
	r.settle()
}

// Forget makes r cold again, as its Lesson has proved wrong.
func (r *Rule) Forget() {
	r.processors.waiting = false
	r.latency.sleep()
	r.settle()
}

// Waits reports whether the tries have been seen to wait.
func (r *Rule) Waits() bool { return r.processors.waiting }

// Computes reports whether they have been seen to keep the processors busy.
func (r *Rule) Computes() bool { return r.processors.full > 0 }

// Conclude returns the Lesson of a call whose last try has ended, and the range in which it has shown the best limit
// to lie. There is none if the tries compute or memory was short: only a fresh start is safe then.
func (r *Rule) Conclude(now time.Duration, peak int, pressed bool) (next *Lesson, least, most float64) {
	l := &r.latency
	if !r.Waits() || r.memory.bound() <= peak && r.memory.each > 0 {
		return nil, 1, 1
	}
	others := min(r.top(), r.throttle.bound(), r.failures.bound(), r.processors.bound())
	if l.learner == nil || peak == 0 {
		if l.lesson != nil && l.lesson.Limit <= others {
			return l.lesson, 1, unbounded
		}
		return &Lesson{Limit: min(l.bound(), others), max: r.max, trusted: fewestTries, slowest: r.slowest}, 1, float64(others)
	}
	// A short call ends before its tries have been heard, so it makes one last decision.
	l.weigh(now, r.top())
	k, variation := l.power()
	for i := range l.list {
		if o, ok := l.observe(now, &l.list[i], k, variation); ok {
			l.belief.see(o)
		}
	}
	l.belief.fade(doubtBetweenCalls)
	l.anchor = float64(min(peak, l.limit))
	limit := min(l.step(l.target(l.anchor, l.limit, pressed), r.max, r.top()), others)
	next = &Lesson{Limit: limit, max: r.max, trusted: fewestTries, slowest: r.slowest, belief: l.belief, low: l.low}
	if !pressed { // Calls that fit under the limit are the ones that must be cheap.
		next.trusted = int(max(l.lower, fewestTries))
	}
	return next, min(l.lower, float64(peak)), min(l.upper, float64(others))
}
