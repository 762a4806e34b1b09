package gate

import (
	"time"

	"github.com/stride-go/stride/internal/retry"
	"github.com/stride-go/stride/internal/sizing"
)

// A Report says how the tries since the last report ended.
type Report struct {
	Succeeded int
	NoSample  bool          // their time says nothing about the load
	Last      retry.Outcome // of one more, if it did not succeed. One that may be repeated must go to Judge
}

// Common reports. The zero Report says that there was no try, or that Judge has had it.
var (
	Success = Report{Succeeded: 1}
	Failure = Report{Last: retry.Failed}
)

// report tells the meters of p's tries, and the retry policy and the rule if they have yet to hear.
func (g *Gate) report(now time.Duration, p *Place, r Report) {
	g.count(now, p, r)
	g.measure(now, p, resultOf(r))
}

// count is report without the rule.
func (g *Gate) count(now time.Duration, p *Place, r Report) {
	g.lastEnd = now
	g.meter.add(now, p.ticket.Start, r)
	if m := p.User.Meter; m != nil {
		m.add(now, p.ticket.Start, r)
	}
	g.unstart(now, p)
	if r.Succeeded > 0 || r.Last == retry.Failed {
		if !g.downstream.Calm(now) {
			g.delay.until = 0
		}
		g.downstream.Answered(now, p.ticket.Start, &p.User.Caller, r.Succeeded)
	}
}

// unstart tells the retry policy that p's try no longer occupies the downstream, unless it has heard.
func (g *Gate) unstart(now time.Duration, p *Place) {
	if !p.started {
		return
	}
	p.started = false
	g.downstream.End(p.ticket.Start)
	if !g.downstream.Calm(now) {
		g.delay.until = 0
	}
}

func resultOf(r Report) sizing.Result {
	res := sizing.Result{Tries: 1}
	switch {
	case r.NoSample:
	case r.Succeeded > 0:
		res.Outcome, res.Tries = sizing.Success, r.Succeeded
	case r.Last == retry.Failed:
		res.Outcome = sizing.Failure
	case r.Last == retry.Expired:
		res.Outcome = sizing.Timeout
	}
	return res
}

// measure tells the rule how p's try ended, unless it has heard.
func (g *Gate) measure(now time.Duration, p *Place, res sizing.Result) {
	if !p.timed {
		return
	}
	p.timed = false
	g.see(now, 0)
	if !g.rule.Fixed() && g.pressed() {
		g.crowded = now + 1
	}
	// Tries often end in waves, faster than a source can follow, so it is
	// enough that an item waited at some time during this one.
	res.InFlight, res.Pressed, res.Refusing = g.running, !p.slack && g.crowded > p.ticket.Start, g.downstream.Refusing()
	res.Probing = g.downstream.Probing()
	g.rule.Finish(now, p.ticket, res)
	g.visit.Follow(&g.rule, now, p.ticket, res)
}
