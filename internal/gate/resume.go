package gate

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/stride-go/stride/internal/retry"
)

// Resume undoes Suspend. It waits for each place in turn, ahead of all new work, or returns the
// cause if ctx is done first. The task then counts again at once, even if that passes a limit.
//
// Those who have the next place may be waiting for one that it has taken. So
// whenever a wait has been long, it lets them have that, and starts again.
func (all Suspension) Resume(ctx context.Context) error {
	for i, round := 0, 0; i < len(all); i++ {
		for w := all[i].request(ctx); w != nil; {
			var long <-chan time.Time
			if i > 0 {
				round++
				long = time.After(retry.Backoff(round))
			}
			select {
			case <-w.answered:
				w = nil
			case <-ctx.Done():
				if w.Withdraw() {
					all[i].request(ctx)
				}
				w = nil
			case <-long:
				if slices.ContainsFunc(all[:i], (*suspension).awaited) && w.Withdraw() {
					for j := range i {
						all[j] = all[j].giveWay()
					}
					w, i = nil, -1
				}
			}
		}
	}
	return context.Cause(ctx)
}

// request undoes s, or returns the request that does so once it is granted. s may be nil.
func (s *suspension) request(ctx context.Context) *Waiter {
	if s == nil {
		return nil
	}
	g := s.try.Gate()
	now := g.lock()
	defer g.unlock(now)
	if !s.try.Live() || !s.try.place.placeless || s.count > 1 || ctx.Err() != nil {
		g.undo(now, s)
		return nil
	}
	w := &Waiter{answered: make(chan struct{})}
	w.Gate, w.Holder, w.User, w.resumes = g, w, &User{Class: Class{Priority: math.MaxInt}}, s
	w.User.Urgent.Store(true) // It is no new try, so no pause concerns it.
	g.enqueue(now, &w.Place)
	return w
}

// undo gives a place to the innermost try that is not over. Those around it get theirs as the work in them ends; see vacate.
func (g *Gate) undo(now time.Duration, s *suspension) {
	for outer := s; outer != nil; outer = outer.around {
		outer.count--
		if outer.count > 0 {
			break
		}
		if p := outer.try.place; p.suspension == outer {
			p.suspension = nil
		}
	}
	for s.around != nil && !s.try.Live() {
		s = s.around
	}
	if s.try.Live() {
		g.restore(now, s.try.place)
	}
}

// head returns the first of the chain that s's try is the last of.
func (s *suspension) head() *Place {
	p := s.try.place
	for p.lender != nil {
		p = p.lender
	}
	return p
}

// mayVisit reports whether s may end in lender's place. No other try must need a place
// when the visit is over, and the visitor must not be waiting for lender as for nested work.
func (s *suspension) mayVisit(lender *Place) bool {
	if p := s.try.place; p.suspension != s || !p.placeless || s.head().from.nearest().place != nil {
		return false
	}
	for l := lender.from.nearest(); l.place != nil; l = l.place.from.nearest() {
		if l.place.suspension != nil {
			return false
		}
	}
	return true
}

// resumeIn undoes s, and makes its chain a visitor of lender.
func (g *Gate) resumeIn(now time.Duration, s *suspension, lender *Place) {
	p, head := s.try.place, s.head()
	p.placeless, head.lender, lender.borrower = false, lender, head
	g.setVisitor(head, true)
	g.undo(now, s)
	g.lend(now, p)
}

// restore counts p again, if it has no place and is not suspended. p may be nil.
func (g *Gate) restore(now time.Duration, p *Place) {
	if p != nil && p.placeless && p.suspension == nil {
		p.placeless = false
		g.running++
		g.lend(now, p)
	}
}

func (s *suspension) awaited() bool {
	if s == nil {
		return false
	}
	g := s.try.Gate()
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.line.holding() != nil
}

// giveWay suspends a try that has resumed, in favour of a request from someone who may hold another place.
func (s *suspension) giveWay() *suspension {
	if s == nil {
		return nil
	}
	g := s.try.Gate()
	now := g.lock()
	defer g.unlock(now)
	s = g.suspend(now, s.try)
	if p := g.line.holding(); p != nil && !g.full() && g.admits(now, p) {
		g.grant(now, p, nil)
	}
	return s
}
