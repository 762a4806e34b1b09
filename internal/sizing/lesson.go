package sizing

import (
	"math"
	"time"
)

const (
	// unlikeLatency is the ratio between two calls' latencies that shows them to be different work.
	// hiccup is added to both, since a busy host delays any try by that much.
	unlikeLatency, hiccup = 3, 0.002
	// unlikeLimit is the least ratio between a start and the limit found that shows the start to be wrong.
	unlikeLimit = 2
	// doubtBetweenCalls is the share of a belief that is forgotten from one call to the next.
	doubtBetweenCalls = 0.02
)

// A Lesson is what a call whose tries wait has learned. It does not change, and holds nothing of the call's.
type Lesson struct {
	max     int // of the rule that learned it; it is of no use under another
	limit   int // for the next call to start with
	trusted int // up to this load, that call need not watch latency
	belief  belief
	low     bool // learner.low
	typical
}

// typical is the geometric mean of some tries' latencies, in seconds, and their mean load.
type typical struct{ latency, load float64 }

// A Verdict is what a call thinks of the lesson before it.
type Verdict uint8

// The verdicts.
const (
	Unused Verdict = iota
	Helped
	Misled // or would have: a fresh start is better
)

// A course is how a call has gone so far, beside the lesson before it.
type course struct {
	before           *Lesson // may be nil
	resumed, dropped bool    // it began with that lesson; it has shown the lesson to be about other work
	pressed          bool    // an item has waited
	peak             int32   // the highest load
	tries            float64 // that have shown a latency
	logs, loads      float64 // their sums
}

func (c *course) typical() typical { return typical{math.Exp(c.logs / c.tries), c.loads / c.tries} }

// Compare lets Conclude judge l, which may be nil, although r starts afresh.
func (r *Rule) Compare(l *Lesson) {
	if l != nil && l.max == r.max {
		r.course.before = l
	}
}

// Resume starts r, which has had no try, with l.
func (r *Rule) Resume(l *Lesson) {
	r.Compare(l)
	if r.course.before == nil {
		return
	}
	r.course.resumed = true
	r.wake(l.limit)
	r.latency.lesson = l
	r.settle()
}

// follow takes in a try that has ended, and drops a start that proves wrong.
func (r *Rule) follow(t Ticket, res Result, took time.Duration) {
	c := &r.course
	if !r.processors.waiting || r.Scope != Whole {
		return
	}
	c.pressed, c.peak = c.pressed || res.Pressed, max(c.peak, t.load)
	if res.Outcome == Success || took > r.usual {
		c.tries, c.logs, c.loads = c.tries+1, c.logs+math.Log(took.Seconds()), c.loads+float64(t.load)
	}
	l := c.before
	if l == nil || c.dropped || int(c.peak) <= Wave && int(c.peak) < l.limit {
		return // A fresh start would have gone the same way.
	}
	first := c.tries <= float64(max(l.limit, Wave)) // What comes later is for the rule to learn from.
	refused := c.resumed && l.limit > Wave && (res.Outcome == Refusal || res.Outcome == Timeout)
	c.dropped = first && (refused || c.unlike())
	if c.dropped && c.resumed {
		r.processors.waiting = false
		r.latency.sleep()
	}
}

// unlike reports whether the latencies so far differ from the lesson's by more than the load explains.
func (c *course) unlike() bool {
	l := c.before
	if c.tries < fewestNews || l.latency == 0 {
		return false
	}
	now := c.typical()
	ratio := (now.latency + hiccup) / (l.latency + hiccup)
	if l.limit >= Wave {
		return ratio > unlikeLatency // Quicker tries are no reason to start fewer.
	}
	// At worst the downstream thrashes. The first tries to end are the quickest, so a fall takes a round to show.
	worst := math.Pow(now.load/l.load, 2)
	return ratio > unlikeLatency*max(worst, 1) || ratio*unlikeLatency < min(worst, 1) && c.tries > 2*now.load
}

// Learned reports whether Conclude has anything to say.
func (r *Rule) Learned() bool {
	return r.processors.waiting || r.course.dropped || r.course.before != nil && r.processors.full > 0
}

// Conclude returns the lesson for the next call, which is nil if the tries compute. No try may be running.
func (r *Rule) Conclude(now time.Duration) (*Lesson, Verdict) {
	c, verdict := &r.course, Unused
	switch {
	case c.dropped && c.resumed:
		return c.before, Misled // One slow call does not refute it. The calls that start afresh will.
	case c.dropped:
		verdict = Misled
	case c.resumed:
		verdict = Helped
	}
	if !r.processors.waiting {
		return nil, Misled
	}
	if c.before != nil && r.latency.learner == nil && (c.resumed || r.Scope == Host) && r.limit >= c.before.limit {
		return c.before, verdict
	}
	next := &Lesson{max: r.max}
	if c.tries > 0 {
		next.typical = c.typical()
	}
	least, most := r.latency.conclude(now, next, int(c.peak), r.top(), c.pressed)
	others := min(r.top(), r.throttle.bound(), r.failures.bound(), r.memory.bound())
	next.limit = min(next.limit, others)
	if c.before != nil {
		start := float64(c.before.limit)
		found := min(max(start, least), most, float64(others))
		if apart(start, found) > max(unlikeLimit, apart(Wave, found)) && apart(start, Wave) > 1 {
			verdict = Misled
		}
	}
	return next, verdict
}

// apart is the ratio of the greater number to the lesser.
func apart(a, b float64) float64 { return max(a/b, b/a) }

// conclude makes a last decision, since a short call ends before its tries have been heard.
// It puts that in next, and returns the range in which the best limit lies, as far as this call has shown.
func (l *latency) conclude(now time.Duration, next *Lesson, peak, top int, pressed bool) (least, most float64) {
	if l.learner == nil || peak == 0 {
		next.limit, next.trusted = l.bound(), fewestTries
		return 1, unbounded
	}
	l.weigh(now, top)
	k, variation := l.power()
	for i := range l.list {
		if o, ok := l.observe(now, &l.list[i], k, variation); ok {
			l.belief.see(o)
		}
	}
	l.belief.fade(doubtBetweenCalls)
	load := min(peak, l.limit)
	l.anchor = float64(load)
	next.limit = l.step(l.target(float64(load), l.limit, pressed), top)
	next.trusted = int(max(min(l.lower, unbounded), fewestTries))
	next.belief, next.low = l.belief, l.low
	return min(l.lower, float64(peak)), l.upper
}
