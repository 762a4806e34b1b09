package gate

import (
	"context"
	"math"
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
	if l.Suspend() {
		defer func() { err = l.Resume(ctx) }() // also after a panic, which the task may recover from
	}
	wait()
	return nil
}

// Suspend gives up the place until Resume, and makes its try no sample. It reports false, and does
// nothing, if the try is over. A place that is lent is given up once it comes back.
func (l Lease) Suspend() bool {
	if !l.Live() {
		return false
	}
	p, g := l.place, l.place.Gate
	now := g.lock()
	defer g.unlock(now)
	p.asked.Store(true) // As for a borrower; see EndLease.
	if !l.Live() {
		return false
	}
	p.suspensions++
	g.bell.Add(1)
	g.untime(now, p)
	g.unstart(now, p)
	g.lend(now, p)
	return true
}

// Resume undoes Suspend. It waits for a place ahead of all new work, or returns the cause if ctx is done
// first. The try then goes on without a place.
func (l Lease) Resume(ctx context.Context) error {
	p, g := l.place, l.place.Gate
	if !l.Live() {
		return context.Cause(ctx)
	}
	now := g.lock()
	if l.Live() {
		p.suspensions--
	}
	if !l.wantsPlace() || ctx.Err() != nil {
		g.unlock(now)
		return context.Cause(ctx)
	}
	w := &Waiter{answered: make(chan struct{})}
	w.Gate, w.Holder, w.User, w.resumes = g, w, &User{Class: Class{Priority: math.MaxInt}}, &l
	w.User.Urgent.Store(true) // It is no new try, so no pause concerns it.
	g.enqueue(now, &w.Place)
	g.unlock(now)
	select {
	case <-w.answered:
	case <-ctx.Done():
		w.Withdraw()
	}
	return context.Cause(ctx)
}

func (l Lease) wantsPlace() bool { return l.Live() && l.place.placeless && l.place.suspensions == 0 }
