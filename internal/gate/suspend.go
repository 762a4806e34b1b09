package gate

import (
	"context"
	"time"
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
type Suspension []*suspension

// A suspension is one try's. It suspends the try around it on the same gate too. That one may wait
// for it, and if it held a place meanwhile, that could be the place that it needs to go on.
type suspension struct {
	try    Lease
	around *suspension // may be nil
	count  int         // calls of Suspend, and suspensions within it
}

// Suspend gives up the places until Resume, and makes their tries no samples. It leaves
// out the tries that are over. A place that is lent is given up once it comes back.
func Suspend(leases ...Lease) (all Suspension) {
	for _, l := range leases {
		if !l.Live() {
			continue
		}
		g := l.Gate()
		now := g.lock()
		if s := g.suspend(now, l); s != nil {
			all = append(all, s)
		}
		g.unlock(now)
	}
	return all
}

// suspend returns nil if the try is over.
func (g *Gate) suspend(now time.Duration, l Lease) *suspension {
	p := l.place
	p.asked.Store(true) // As for a borrower; see EndLease.
	if !l.Live() {
		return nil
	}
	if p.suspension == nil {
		p.suspension = &suspension{try: l}
		for outer := p.from; outer.place != nil && p.suspension.around == nil; outer = outer.place.from {
			p.suspension.around = g.suspend(now, outer)
		}
		g.untime(now, p)
		g.unstart(now, p)
		g.lend(now, p)
		g.bell.Add(1)
	}
	if g.suspended != nil && g.suspended != closed {
		close(g.suspended)
	}
	g.suspended = closed
	p.suspension.count++
	return p.suspension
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
