package gate

import (
	"time"

	"github.com/stride-go/stride/internal/retry"
	"github.com/stride-go/stride/internal/sizing"
)

// delay is about requests that could have a place, but may not start yet.
type delay struct {
	until   time.Duration // the soonest that one may. Setting it to 0 has them all looked at again
	all     bool          // the whole line is known to be delayed until then
	lenders []*Place      // whose oldest asker is delayed
}

// shut reports whether more places would let no more tries start.
func (g *Gate) shut(now time.Duration) bool {
	return now < g.paced || g.downstream.PausedFor(now) > 0 || g.downstream.Closed()
}

// startsAt is when p may start a try. It sets p.Unsent.
func (g *Gate) startsAt(now time.Duration, p *Place, lent bool) time.Duration {
	if p.Unsent = nil; now >= g.paced && g.downstream.Calm(now) || p.User.Urgent.Load() {
		return now
	}
	a := g.downstream.Admit(now, &p.User.Caller, lent)
	if p.Unsent = a.Unsent; a.GaveUp {
		return a.At
	}
	return max(a.At, g.paced)
}

// admits reports whether a waiting request may start, and otherwise notes when it may.
func (g *Gate) admits(now time.Duration, p *Place, lent bool) bool {
	at := g.startsAt(now, p, lent)
	if at > now {
		g.delay.until = min(g.delay.until, at)
	}
	return at <= now
}

// dispatch hands out the free places, oldest request first.
func (g *Gate) dispatch(now time.Duration) {
	g.settleVisitors(now)
	if now >= g.delay.until {
		lenders := g.delay.lenders
		g.delay = delay{until: retry.Never}
		for _, lender := range lenders {
			lender.delayed = false
			g.lend(now, lender)
		}
	}
	if g.delay.all {
		return
	}
	for p := g.line.first; p != nil; {
		if g.running >= g.rule.Limit() {
			return
		}
		next := p.links[inLine].next
		if g.admits(now, p, false) {
			g.grant(now, p, nil)
		} else if !g.downstream.Refusing() && g.downstream.PausedFor(now) == 0 {
			return // What delays p is short, and delays those behind it too.
		}
		p = next
	}
	g.delay.all = g.line.first != nil
}

func (g *Gate) enqueue(now time.Duration, p *Place) {
	var before *Place
	if now < g.paced && p.User.Urgent.Load() {
		before = g.line.first // dispatch would not look for it behind a paced request.
	} else if p.Rank > 0 {
		for before = g.line.first; before != nil && before.Rank > p.Rank; {
			before = before.links[inLine].next
		}
	}
	g.line.insert(inLine, p, before)
	p.waiting, p.since = true, now
	g.ask(now, p)
	if p.waiting && g.delay.all && g.admits(now, p, false) {
		if g.delay.all = g.running < g.rule.Limit(); g.delay.all {
			g.grant(now, p, nil)
		}
	}
	g.dispatch(now)
	if p.waiting && g.running >= g.rule.Limit() {
		if g.crowded = now + 1; g.rule.Scope == sizing.Downstream {
			g.rule.Blocked(now) // Whether tasks compute is for the gate over all keys to see.
		}
	}
}

func (g *Gate) dequeue(p *Place) {
	g.line.remove(inLine, p)
	if p.waiting = false; p.asking == nil {
		g.strangers.remove(inGroup, p)
	} else {
		p.asking.askers.remove(inGroup, p)
		p.asking = nil
	}
}

// grant gives a waiting request lender's place, or a free one.
func (g *Gate) grant(now time.Duration, p, lender *Place) {
	g.dequeue(p)
	if lender == nil {
		g.running++
	} else {
		g.untime(now, lender)
		p.lender, lender.borrower = lender, p
	}
	p.User.places++
	g.begin(now, p)
	p.Holder.Granted()
}

// mayKeep reports whether p may go on to another try.
func (g *Gate) mayKeep(now time.Duration, p *Place) bool {
	if lender := p.lender; lender != nil {
		if p.visitor || !lender.askers.onlyFor(p.User) || g.visitorFor(now, lender) != nil {
			return false
		}
	} else if g.running > g.rule.Limit() || !g.line.onlyFor(p.User) {
		return false
	}
	return g.startsAt(now, p, p.lender != nil) <= now
}

// vacate returns p's place to its lender or to the gate.
func (g *Gate) vacate(now time.Duration, p *Place) {
	if p.lender == nil {
		g.running--
	} else {
		g.endLoan(now, p)
	}
}
