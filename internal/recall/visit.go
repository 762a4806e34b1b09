package recall

import (
	"time"

	"github.com/stride-go/stride/internal/sizing"
)

const (
	// unlikeLatency is the ratio between two calls' latencies that shows them to be different work.
	// hiccup, in seconds, is added to both, since a busy host delays any try by that much.
	unlikeLatency, hiccup = 3, 0.002
	// unlikeLimit is how many times further off than a fresh start a start must be, to count as wrong.
	unlikeLimit = 2
	// fewestTries is the fewest from which a call's latency is judged.
	fewestTries = 4
)

// A Visit is one call's use of a Site. The zero Visit does nothing. It is not safe for concurrent use.
type Visit struct {
	Site *Site

	before           memo
	tries            trend
	count, peak      int32 // from Site.open; the highest load
	resumed, dropped bool  // the call began with that memo; it has shown the memo to be about other work
	pressed          bool  // an item has waited
}

// Begin starts r, which has had no try, with the lesson of the last call, if that is to be trusted.
func (v *Visit) Begin(r *sizing.Rule) {
	s := v.Site
	if s == nil || !s.taught.Load() || r.Fixed() || s.hidden() {
		return
	}
	limit := s.open(v)
	switch {
	case v.before.Lesson == nil || !v.before.Suits(r):
		v.before = memo{}
	case limit > 0:
		v.resumed = true
		r.Resume(v.before.Lesson, limit)
	}
}

// Follow takes in a try that r has heard of, and drops a start that proves wrong.
func (v *Visit) Follow(r *sizing.Rule, now time.Duration, t sizing.Ticket, res sizing.Result) {
	if v.Site == nil || !r.Waits() || r.Scope != sizing.Whole || res.Outcome == sizing.Void {
		return
	}
	v.pressed, v.peak = v.pressed || res.Pressed, max(v.peak, int32(t.Load()))
	if res.Outcome == sizing.Success {
		v.tries.add(float64(max(t.Load(), 1)), (now-t.Start).Seconds()/float64(res.Tries)+hiccup)
	}
	l := v.before
	switch {
	case l.Lesson == nil || v.dropped:
	case int(v.peak) < min(sizing.Wave, l.Limit): // A fresh start would have gone the same way.
	case int(v.tries.n) > max(l.Limit, sizing.Wave): // What comes later is for the rule to learn from.
	case v.resumed && l.Limit > sizing.Wave && (res.Outcome == sizing.Refusal || res.Outcome == sizing.Timeout), v.unlike():
		v.dropped = true
		if v.resumed {
			r.Forget()
		}
	}
}

// unlike reports whether the latencies so far differ from the last call's by more than the load explains.
func (v *Visit) unlike() bool {
	l := v.before
	if v.tries.n < fewestTries || l.latency == 0 {
		return false
	}
	load, latency := v.tries.typical()
	ratio := float64(latency / l.latency)
	if l.Limit >= sizing.Wave {
		return ratio > unlikeLatency // Quicker tries are no reason to start fewer.
	}
	// At worst the downstream thrashes. The first tries to end are the quickest, so a fall takes a round to show.
	worst := float64(load * load / (l.load * l.load))
	return ratio > unlikeLatency*max(worst, 1) || ratio*unlikeLatency < min(worst, 1) && v.tries.n > 2*float64(load)
}

// End keeps what r has learned, once its last try has ended.
func (v *Visit) End(r *sizing.Rule, now time.Duration) {
	learned := r.Waits() || v.dropped || v.before.Lesson != nil && r.Computes()
	if v.Site == nil || !learned || v.Site.hidden() {
		return
	}
	next, verdict := v.conclude(r, now)
	v.Site.close(v, next, verdict)
}

func (v *Visit) conclude(r *sizing.Rule, now time.Duration) (memo, verdict) {
	before := v.before.Lesson
	if before != nil && before.Limit > sizing.Wave && v.peak >= sizing.Wave && v.tries.thrashes() {
		v.dropped = true
	}
	if v.dropped && v.resumed {
		return v.before, misled // One slow call does not refute it. The calls that start afresh will.
	}
	lesson, least, most := r.Conclude(now, int(v.peak), v.pressed)
	next := memo{Lesson: lesson}
	switch {
	case lesson == before:
		next = v.before
	case v.tries.n > 0:
		next.load, next.latency = v.tries.typical()
	}
	switch {
	case before == nil:
		return next, unused
	case lesson == nil || v.dropped || wrongStart(float64(before.Limit), least, most):
		return next, misled
	}
	return next, agreed
}

// wrongStart reports whether start is far from where the best limit lies, and far worse than a fresh start.
// One call shows only roughly where that is. So a limit above a fresh start's never counts against a
// higher one: if that does harm, its latencies will tell.
func wrongStart(start, least, most float64) bool {
	tooLow := unlikeLimit*start < min(least, sizing.Wave)
	tooHigh := most < sizing.Wave && start > unlikeLimit*sizing.Wave
	return tooLow || tooHigh
}
