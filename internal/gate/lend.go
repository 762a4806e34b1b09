package gate

import (
	"slices"
	"time"
)

// visitAfter is how long a user with no place waits before it may be lent one.
const visitAfter = 50 * time.Millisecond

// loans is a Place's part in lending. A place and those that borrow it form a
// chain, of which only the last runs and only the first is counted.
type loans struct {
	from     Lease  // the try that the request is nested in
	lender   *Place // whose place this one holds
	borrower *Place // who holds this one's
	askers   line   // requests that wait to borrow it, oldest first
	asking   *Place // whose askers this request is among
	visitor  bool   // it is not nested in its lender
	visited  bool   // its last borrower was a visitor, so the next is not
	delayed  bool   // it is among the gate's delayed lenders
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
			l.place.askers.insert(inGroup, p, nil)
			g.lend(now, l.place)
			return
		}
	}
	p.asking = nil
	g.strangers.insert(inGroup, p, nil)
}

// lend gives an unlent place to the oldest request for it, or to a visitor.
func (g *Gate) lend(now time.Duration, lender *Place) {
	asker := lender.askers.first
	if lender.borrower != nil || asker == nil {
		return
	}
	if v := g.visitorFor(now, lender); v != nil {
		g.setVisitor(v, true)
		g.grant(now, v, lender)
	} else if g.admits(now, asker, true) {
		g.grant(now, asker, lender)
	} else if !lender.delayed {
		lender.delayed, g.delay.lenders = true, append(g.delay.lenders, lender)
	}
}

// visitorFor returns a stranger that should have lender's place for one try. Nested
// work can keep every place for as long as it lasts, and others would starve.
func (g *Gate) visitorFor(now time.Duration, lender *Place) *Place {
	asker := lender.askers.first
	if asker == nil || lender.visited || asker.from.pinned || len(g.visitors) >= max(1, g.rule.Limit()/2) {
		return nil
	}
	for p := g.strangers.first; p != nil && now-p.since >= visitAfter; p = p.links[inGroup].next {
		if p.User.places > 0 {
			continue
		}
		if g.startsAt(now, p, false) <= now {
			return p
		}
		break
	}
	return nil
}

// settleVisitors gives free places to visitors first, so that their lenders can go on.
func (g *Gate) settleVisitors(now time.Duration) {
	for len(g.visitors) > 0 && g.running < g.rule.Limit() {
		g.running++
		g.endLoan(now, g.visitors[0])
	}
}

// endLoan returns p's place to its lender.
func (g *Gate) endLoan(now time.Duration, p *Place) {
	lender := p.lender
	p.lender, lender.borrower, lender.visited = nil, nil, p.visitor
	g.setVisitor(p, false)
	g.lend(now, lender)
}

func (g *Gate) setVisitor(p *Place, visitor bool) {
	if p.visitor == visitor {
		return
	}
	if p.visitor = visitor; visitor {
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
	heir := p.borrower
	if heir != nil {
		if heir.lender = p.lender; p.lender != nil {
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
