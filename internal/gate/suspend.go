package gate

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/stride-go/stride/internal/retry"
)

// A Task is a running try, as its context has it under TaskKey.
type Task interface {
	// Block gives up the try's places, calls wait, and takes them again unless ctx is done first.
	Block(ctx context.Context, wait func()) error
}

// TaskKey is the key of a context's Task.
type TaskKey struct{}

// Block implements Task, for a try that has just this place.
func (l Lease) Block(ctx context.Context, wait func()) (err error) {
	if s := Suspend(l); len(s) > 0 {
		defer func() { err = s.Resume(ctx) }() // also after a panic, which the task may recover from
	}
	wait()
	return nil
}

// A Suspension is the places that one task has given up.
type Suspension []suspended

// suspended is a try, and then the tries around it on the same gate. Those may wait for
// it, and if one held a place meanwhile, that could be the place that it needs to go on.
type suspended []Lease

// Suspend gives up the places until Resume, and makes their tries no samples. It leaves
// out the tries that are over. A place that is lent is given up once it comes back.
func Suspend(leases ...Lease) (all Suspension) {
	for _, l := range leases {
		if !l.Live() {
			continue
		}
		g := l.Gate()
		now := g.lock()
		if s := g.suspend(now, l); len(s) > 0 {
			all = append(all, s)
		}
		g.unlock(now)
	}
	return all
}

func (g *Gate) suspend(now time.Duration, l Lease) (s suspended) {
	for ; l.place != nil; l = l.place.from {
		p := l.place
		p.asked.Store(true) // As for a borrower; see EndLease.
		if l.Live() {
			s = append(s, l)
			p.suspensions++
			g.untime(now, p)
			g.unstart(now, p)
			g.lend(now, p)
		} else if len(s) == 0 {
			return nil
		}
	}
	g.bell.Add(1)
	if g.suspended != nil && g.suspended != closed {
		close(g.suspended)
	}
	g.suspended = closed
	return s
}

var closed = make(chan struct{})

func init() { close(closed) }

// Suspended returns a channel that is closed once any try of the gate has been suspended. From then on, a try
// that has begun may need a place again, so nobody may hold one while waiting for it. l's try must be running.
func (l Lease) Suspended() <-chan struct{} {
	g := l.Gate()
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.suspended == nil {
		g.suspended = make(chan struct{})
	}
	return g.suspended
}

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
				if slices.ContainsFunc(all[:i], suspended.awaited) && w.Withdraw() {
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

// request undoes s, or returns the request that does so once it is granted.
func (s suspended) request(ctx context.Context) *Waiter {
	p := s.innermost()
	if p == nil {
		return nil
	}
	g := p.Gate
	now := g.lock()
	defer g.unlock(now)
	p = s.innermost()
	if p == nil || !p.placeless || p.suspensions > 1 || ctx.Err() != nil {
		g.undo(now, s)
		return nil
	}
	w := &Waiter{answered: make(chan struct{})}
	w.Gate, w.Holder, w.User, w.resumes = g, w, &User{Class: Class{Priority: math.MaxInt}}, &s
	w.User.Urgent.Store(true) // It is no new try, so no pause concerns it.
	g.enqueue(now, &w.Place)
	return w
}

// innermost returns the place of the first try that is not over, or nil.
func (s suspended) innermost() *Place {
	if i := slices.IndexFunc(s, Lease.Live); i >= 0 {
		return s[i].place
	}
	return nil
}

// undo gives the innermost try its place. Those around it get theirs as the work in them ends; see vacate.
func (g *Gate) undo(now time.Duration, s suspended) {
	for _, l := range s {
		if l.Live() {
			l.place.suspensions--
		}
	}
	g.restore(now, s.innermost())
}

// restore counts p again, if it has no place and is not suspended. p may be nil.
func (g *Gate) restore(now time.Duration, p *Place) {
	if p != nil && p.placeless && p.suspensions == 0 {
		p.placeless = false
		g.running++
		g.lend(now, p)
	}
}

func (s suspended) awaited() bool {
	if len(s) == 0 {
		return false
	}
	g := s[0].Gate()
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.line.holding() != nil
}

// giveWay suspends a try that has resumed, in favour of a request from someone who may hold another place.
func (s suspended) giveWay() suspended {
	if len(s) == 0 {
		return nil
	}
	g := s[0].Gate()
	now := g.lock()
	defer g.unlock(now)
	s = g.suspend(now, s[0])
	if p := g.line.holding(); p != nil && !g.full() && g.admits(now, p) {
		g.grant(now, p, nil)
	}
	return s
}
