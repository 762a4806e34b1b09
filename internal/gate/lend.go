package gate

import (
	"cmp"
	"slices"
	"time"

	"github.com/stride-go/stride/internal/retry"
)

const (
	// visitAfter is how long a user with no place waits before it is lent one that is not meant for it.
	visitAfter = 50 * time.Millisecond
	// longLoan is how long nested work must have had a place before it makes way for a visitor.
	longLoan = 250 * time.Millisecond
	// leastDeadlock is how long nothing must end before a visitor is thought to wait for its lender.
	leastDeadlock = time.Minute
)

// loans is a Place's part in lending. A place and those that borrow it form a
// chain, of which only the last runs and only the first is counted.
type loans struct {
	from     Lease         // the try that the request is nested in
	lender   *Place        // whose place this one holds
	borrower *Place        // who holds this one's
	askers   list          // requests that wait to borrow it, oldest first
	asking   *Place        // whose askers this request is among
	lentAt   time.Duration // just after its first loan in this try; 0: none
	visitor  bool          // it is not nested in its lender
	served   bool          // nested work was the last to borrow it in this try, so a visitor may be next
	delayed  bool          // it is among the gate's delayed lenders
}

// ask puts a waiting request in line for the place of the nearest try around it
// that is still running, or else among the strangers.
func (g *Gate) ask(now time.Duration, p *Place) {
	if outer := p.from.place; outer != nil && outer.from.pinned {
		p.from.pinned = true
	}
	for l := p.from; l.place != nil; l = l.place.from {
		l.place.asked.Store(true)
		if l.Live() {
			p.asking = l.place
			l.place.askers.insert(inGroup, p, false)
			g.lend(now, l.place)
			return
		}
	}
	p.asking = nil
	g.strangers.insert(inGroup, p, false)
}

// lend gives an unlent place to the next request for it, or to a visitor. A suspended one goes back to the gate.
func (g *Gate) lend(now time.Duration, lender *Place) {
	if lender.borrower == nil && lender.suspension != nil && !lender.placeless {
		lender.placeless = true
		g.running--
	}
	asker := lender.askers.first
	if lender.borrower != nil || asker == nil || lender.placeless {
		return
	}
	if first := g.line.first(); first.asking == lender {
		asker = first // It may have a higher priority.
	}
	g.unstart(now, lender) // Its try now waits for the nested work, and not for the downstream.
	if v := g.visitorFor(now, lender); v != nil {
		g.setVisitor(v, v.resumes == nil)
		g.grant(now, v, lender)
	} else if g.mayBorrow(now, asker, lender) && g.admits(now, asker) {
		lender.lentAt = cmp.Or(lender.lentAt, now+1)
		g.grant(now, asker, lender)
	} else if !lender.delayed {
		lender.delayed, g.delay.lenders = true, append(g.delay.lenders, lender)
	}
}

// mayBorrow keeps a source's place from being lent while the call can get others, since that
// source may well be running. It is asked again after a while.
func (g *Gate) mayBorrow(now time.Duration, asker, lender *Place) bool {
	if !asker.from.reluctant || asker.from.place != lender || asker.User.places == 0 && (lender.lentAt > 0 || now-asker.since >= visitAfter) {
		return true
	}
	g.delay.until = min(g.delay.until, now+visitAfter)
	return false
}

// visitorFor returns a stranger that should have lender's place for one try. Nested
// work can keep every place for as long as it lasts, and others would starve.
func (g *Gate) visitorFor(now time.Duration, lender *Place) *Place {
	asker := lender.askers.first
	if asker == nil || !lender.served && lender.borrower == nil || now-lender.lentAt < longLoan || asker.from.pinned || asker.Hasty || len(g.visitors) >= max(1, g.rule.Limit()/2) {
		return nil
	}
	eligible := func(p *Place) bool {
		return p.asking == nil && p.User.places == 0 && now-p.since >= visitAfter && (p.resumes == nil || p.resumes.mayVisit(lender))
	}
	p := g.line.first() // It may have a higher priority than those that have waited longer.
	if !eligible(p) {
		for p = g.strangers.first; p != nil && !eligible(p) && now-p.since >= visitAfter; {
			p = p.links[inGroup].next
		}
	}
	if p != nil && eligible(p) && p.class.Priority >= asker.class.Priority && g.startsAt(now, p) <= now {
		return p
	}
	return nil
}

// deadlockAt is when the visitors are taken to wait for their lenders, as for a lock that one holds.
func (g *Gate) deadlockAt() time.Duration {
	if len(g.visitors) == 0 {
		return retry.Never
	}
	return max(g.lastEnd, g.visitors[0].ticket.Start, g.downstream.WaitsUntil()) + max(leastDeadlock, 16*g.meter.latency)
}

// settleVisitors gives free places to visitors first, so that their lenders can go on.
// To end a deadlock, it gives one a place beyond the limit.
func (g *Gate) settleVisitors(now time.Duration) {
	for len(g.visitors) > 0 && (g.running < g.rule.Limit() || now >= g.deadlockAt()) {
		g.running++
		g.endLoan(now, g.visitors[0])
	}
}

// endLoan returns p's place to its lender.
func (g *Gate) endLoan(now time.Duration, p *Place) {
	lender := p.lender
	p.lender, lender.borrower, lender.served = nil, nil, !p.visitor
	g.setVisitor(p, false)
	g.lend(now, lender)
}

func (g *Gate) setVisitor(p *Place, visitor bool) {
	if p.visitor == visitor {
		return
	}
	p.visitor = visitor
	if visitor {
		g.visitors = append(g.visitors, p)
	} else {
		g.visitors = slices.DeleteFunc(g.visitors, func(v *Place) bool { return v == p })
	}
}

// endLease ends p's lease, and reports whether p still has its place. A borrower
// that outlives the lease takes p's position in the chain.
func (g *Gate) endLease(now time.Duration, p *Place) bool {
	if !p.EndLease() {
		return true
	}
	p.asked.Store(false)
	p.served, p.lentAt, p.suspension = false, 0, nil
	heir := p.borrower
	if heir != nil {
		heir.lender = p.lender
		if p.lender != nil {
			p.lender.borrower = heir
		}
		g.setVisitor(heir, p.lender != nil && (heir.visitor || p.visitor))
		g.setVisitor(p, false)
		p.lender, p.borrower = nil, nil
	}
	for asker := p.askers.first; asker != nil; asker = p.askers.first {
		p.askers.remove(inGroup, asker)
		g.ask(now, asker)
	}
	return heir == nil
}
