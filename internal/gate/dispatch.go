package gate

import (
	"slices"
	"time"

	"github.com/stride-go/stride/internal/retry"
	"github.com/stride-go/stride/internal/sizing"
)

// The whole line is searched at most once in searchTime for each searchLength of it, and not during a shorter
// wait. That takes about 1% of a processor.
const searchTime, searchLength = 100 * time.Microsecond, 16

// delay is about requests that could have a place, but may not start yet.
type delay struct {
	until      time.Duration // the soonest that one may. Setting it to 0 has them all looked at again
	all        bool          // the whole line is known to be delayed until then
	nextSearch time.Duration
	lenders    []*Place // whose oldest asker is delayed
}

// heldBack reports whether more places would let no more tries start.
func (g *Gate) heldBack(now time.Duration) bool {
	return now < max(g.paced, g.downstream.PausedUntil()) || g.downstream.Probing()
}

// startsAt is when p may start a try. It sets p.Unsent and p.Later.
func (g *Gate) startsAt(now time.Duration, p *Place) time.Duration {
	p.Unsent, p.Later = nil, 0
	if now >= g.paced && g.downstream.Calm(now) || p.User.Urgent.Load() {
		return now
	}
	switch a := g.downstream.Admit(now, &p.User.Caller); {
	case a.Unsent != nil:
		p.Unsent = a.Unsent
		return now
	case a.Alone && a.At > now && p.User.StepsAside:
		p.Later = a.At - now
		return now
	case a.Final:
		return a.At
	default:
		return max(a.At, g.paced)
	}
}

// admits reports whether a waiting request may start, and otherwise notes when it may.
func (g *Gate) admits(now time.Duration, p *Place) bool {
	at := g.startsAt(now, p)
	if at > now {
		g.delay.until = min(g.delay.until, at)
	}
	return at <= now
}

func (g *Gate) full() bool { return g.running >= g.rule.Limit() }

// dispatch hands out the free places in turn.
func (g *Gate) dispatch(now time.Duration) {
	g.settleVisitors(now)
	if now >= g.delay.until {
		lenders := g.delay.lenders
		g.delay = delay{until: retry.Never, nextSearch: g.delay.nextSearch}
		for _, lender := range lenders {
			lender.delayed = false
			g.lend(now, lender)
		}
	}
	for g.line.waiting > 0 && !g.full() {
		p := g.line.first()
		if !g.admits(now, p) {
			g.search(now)
			return
		}
		g.grant(now, p, nil)
	}
	g.delay.all = false
}

// search grants the requests that need not wait with the first, such as those that cannot sit out a pause.
func (g *Gate) search(now time.Duration) {
	interval := searchTime * time.Duration(g.line.waiting/searchLength)
	switch {
	case g.delay.all || g.line.waiting == 1 || g.delay.until-now < interval:
		return
	case now < g.delay.nextSearch:
		g.delay.until = min(g.delay.until, g.delay.nextSearch)
		return
	}
	g.delay.nextSearch = now + interval
	for _, p := range slices.AppendSeq(make([]*Place, 0, g.line.waiting), g.line.all()) {
		if g.full() {
			return
		}
		if p.waiting && g.admits(now, p) {
			g.grant(now, p, nil)
		}
	}
	g.delay.all = true
}

func (g *Gate) enqueue(now time.Duration, p *Place) {
	p.waiting, p.since = true, now
	g.line.add(p, p.User.Class, p.Ahead || p.User.reserved && !p.Reserves)
	p.User.reserved = false
	if p.resumes == nil {
		g.ask(now, p)
	}
	g.dispatch(now)
	switch {
	case !p.waiting:
	case g.full():
		g.crowded = now + 1
		if g.rule.Scope == sizing.Downstream {
			g.rule.Blocked(now) // Whether tasks compute is for the gate over all keys to see.
		}
	case g.admits(now, p):
		g.grant(now, p, nil)
	}
}

func (g *Gate) dequeue(p *Place, granted bool) {
	g.line.remove(p, granted)
	p.waiting = false
	if p.asking != nil {
		p.asking.askers.remove(inGroup, p)
		p.asking = nil
	} else if p.resumes == nil {
		g.strangers.remove(inGroup, p)
	}
}

// grant gives a waiting request lender's place, or a free one.
func (g *Gate) grant(now time.Duration, p, lender *Place) {
	g.dequeue(p, p.resumes == nil)
	if p.resumes != nil {
		if lender != nil {
			g.resumeIn(now, p.resumes, lender)
		} else {
			g.undo(now, p.resumes)
		}
		p.Holder.Granted()
		return
	}
	if lender == nil {
		g.running++
	} else {
		g.untime(now, lender)
		p.lender, lender.borrower = lender, p
	}
	p.User.places, p.User.reserved = p.User.places+1, p.Reserves
	g.begin(now, p)
	p.Holder.Granted()
}

// mayKeep reports whether p may go on to another try.
func (g *Gate) mayKeep(now time.Duration, p *Place) bool {
	if p.placeless {
		return false
	}
	if lender := p.lender; lender != nil {
		if p.visitor || lender.suspension != nil || !lender.askers.onlyFor(p.User) || g.visitorFor(now, lender) != nil {
			return false
		}
	} else if g.running > g.rule.Limit() || !g.line.yieldsTo(p) {
		return false
	}
	return g.startsAt(now, p) <= now
}

// vacate ends p's hold, and returns its place to its lender or to the gate if it still has that.
// A try that goes on now, and gave up its place while p was suspended, counts again.
func (g *Gate) vacate(now time.Duration, p *Place, has bool) {
	p.User.places--
	g.line.leave(p)
	lender := p.lender
	switch placeless := p.placeless; {
	case !has:
	case lender != nil:
		p.placeless, lender.placeless = false, placeless
		g.endLoan(now, p)
		g.restore(now, lender)
	case placeless:
		p.placeless = false
	default:
		g.running--
	}
	g.restore(now, p.from.nearest().place)
}
