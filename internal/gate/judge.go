package gate

import (
	"time"

	"github.com/stride-go/stride/internal/retry"
	"github.com/stride-go/stride/internal/sizing"
)

// A Report says how the tries since the last report ended.
type Report struct {
	Succeeded int
	Last      retry.Outcome // of one more, if it did not succeed. A refusal must go to Judge
}

// Common reports. The zero Report says that there was no try, or that Judge has had it.
var (
	Success = Report{Succeeded: 1}
	Failure = Report{Last: retry.Failed}
)

// Judge reports a try of the item with history h, which followed so many
// successes that have not been reported. It returns what is to become of the item.
// The place is still held, and Release or Next has nothing more to report.
func (p *Place) Judge(e retry.Ending, h *retry.History, successes int) retry.Verdict {
	g := p.Gate
	now := g.lock()
	defer g.unlock(now)
	r := Report{successes, e.Outcome}
	if e.Outcome == retry.Succeeded {
		r = Report{Succeeded: successes + 1}
	}
	if !p.started {
		g.report(now, p, r)
		return retry.Verdict{Ending: e}
	}

	d := &g.downstream
	refused, calm := e.Outcome == retry.Refused, d.Calm(now)
	first := refused && !d.Refusing()
	if first {
		g.rule.Checkpoint()
	}
	p.started = false
	v := d.Judge(now, p.ticket.Start, &p.User.Caller, h, e, r.Succeeded)
	if !calm || refused {
		g.delay.until = 0
	}
	switch {
	case refused && d.Away():
		g.untime(now, p)
		g.rule.Rollback()
	case refused:
		if !p.timed { // A refusal counts even from a try that lent its place.
			p.ticket, p.timed = sizing.Ticket{Start: p.ticket.Start}, true
		}
		g.measure(now, p, sizing.Result{Outcome: sizing.Refusal, Tries: 1, Doubtful: v.Doubtful, Pause: v.Shut})
		g.bell.Add(1)
		switch gap := g.rule.Gap(); { // It took nothing from the downstream.
		case v.Doubtful:
			g.paced -= gap
		case first && p.ticket.Start == g.lastStart:
			g.paced = min(g.paced, p.ticket.Start+gap/6) // It can only have been a little early.
		}
	case e.Late:
		g.measure(now, p, sizing.Result{Outcome: sizing.Failure, Tries: 1})
	}
	if v.Exposed {
		g.rule.Excuse(d.Hopeful(now))
	}
	g.report(now, p, r)
	return v
}

// Reprieve tells whether the item with history h should keep its next try for now.
func (p *Place) Reprieve(h *retry.History) retry.Reprieve {
	g := p.Gate
	now := g.lock()
	defer g.unlock(now)
	return g.downstream.Reprieve(now, &p.User.Caller, h, p.User.places-1)
}

// Holds reports whether u holds any place.
func (g *Gate) Holds(u *User) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return u.places > 0
}

// report tells the meters of p's tries, and the retry policy and the rule if they have yet to hear.
func (g *Gate) report(now time.Duration, p *Place, r Report) {
	g.lastEnd = now
	g.meter.add(now, p.ticket.Start, r)
	if m := p.User.Meter; m != nil {
		m.add(now, p.ticket.Start, r)
	}
	if p.started {
		if p.started = false; !g.downstream.Calm(now) {
			g.delay.until = 0
		}
		g.downstream.End(now, p.ticket.Start, &p.User.Caller, r.Last, r.Succeeded)
	}
	res := sizing.Result{Tries: 1}
	switch {
	case r.Succeeded > 0:
		res.Outcome, res.Tries = sizing.Success, r.Succeeded
	case r.Last == retry.Failed:
		res.Outcome = sizing.Failure
	case r.Last == retry.Expired:
		res.Outcome = sizing.Timeout
	}
	g.measure(now, p, res)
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
	res.InFlight, res.Pressed = g.running, !p.slack && g.crowded > p.ticket.Start
	g.rule.Finish(now, p.ticket, res)
}
