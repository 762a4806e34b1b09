package gate

import (
	"time"

	"github.com/stride-go/stride/internal/retry"
	"github.com/stride-go/stride/internal/sizing"
)

// A refusal takes nothing from the downstream, so the next start need not keep its distance.
// Only at one try at a time does it wait, for the gap divided by retakeShare.
const retakeShare = 4

// Judge reports a try of the item with history h, which followed so many
// successes that have not been reported. It returns what is to become of the item.
// The place is still held, and Release or Next has nothing more to report.
func (p *Place) Judge(e retry.Ending, h *retry.History, successes int) retry.Verdict {
	g, d := p.Gate, &p.Gate.downstream
	now := g.lock()
	defer g.unlock(now)
	r := Report{Succeeded: successes, Last: e.Outcome}
	switch e.Outcome {
	case retry.Succeeded:
		d.Helped(now, h)
		r = Report{Succeeded: successes + 1}
	case retry.Refused, retry.Transient:
		g.count(now, p, r)
		res := sizing.Result{Outcome: sizing.Refusal, Tries: 1, Pause: e.After}
		v := d.Judge(now, p.ticket.Start, &p.User.Caller, h, e)
		res.OfItem, res.Lost, g.delay.until = v.OfItem, v.Pause == 0 && h.Tries() == 1, 0
		g.bell.Add(1)
		if e.Outcome == retry.Refused {
			g.slowDown(now, p, res, v.Final)
		} else if e.Late {
			g.measure(now, p, sizing.Result{Outcome: sizing.Failure, Tries: 1})
		}
		g.measure(now, p, resultOf(r))
		return v
	}
	g.report(now, p, r)
	return retry.Verdict{Ending: e}
}

// slowDown tells the rule of a refusal. See retry.Verdict for final.
func (g *Gate) slowDown(now time.Duration, p *Place, res sizing.Result, final bool) {
	d := &g.downstream
	outage := d.Probing() && !d.Busy() && !res.OfItem && !res.Lost
	if final || outage {
		defer g.rule.Outage(now, final, now-p.ticket.Start)
	}
	retake := g.rule.Gap() / retakeShare
	if res.OfItem || g.rule.Limit() > 1 {
		retake = 0
	}
	g.paced = min(g.paced, now+retake)
	if !p.timed { // A refusal counts even from a try that lent its place.
		p.ticket, p.timed = p.ticket.Untimed(), true
	}
	g.measure(now, p, res)
}

// Helped reports that the item with history h has been taken, and that its try goes on.
func (g *Gate) Helped(h *retry.History) {
	now := g.lock()
	g.downstream.Helped(now, h)
	g.unlock(now)
}
