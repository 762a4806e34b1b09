package gate

import (
	"context"
	"fmt"
	"time"
)

// A Waiter is a place for one goroutine that waits for it. It is requested once.
type Waiter struct {
	Place
	Sheds   bool // Displace may turn it away
	Private bool // nobody else knows its gate, so Blocking concerns the task around it

	held     bool            // guarded by the gate's lock
	answered chan struct{}   // made only if it has to wait
	parent   context.Context // of its own
	ambient  Ambient
	lease    Lease
}

// Granted implements Holder.
func (w *Waiter) Granted() {
	w.held = true
	if w.answered != nil {
		close(w.answered)
	}
}

// Backlog implements Holder.
func (w *Waiter) Backlog() int { return 1 }

// Enter asks g for a place, with the priority of ctx. It may get the one that ctx has a lease on. The
// returned channel is nil if the place is held at once, and is otherwise closed when it is, or when
// the request is shed. A caller that stops waiting must call Abandon.
func (w *Waiter) Enter(ctx context.Context, g *Gate, u *User) <-chan struct{} {
	w.Gate, w.Holder, w.User, w.parent = g, w, u, ctx
	w.ambient, w.from, w.lease = AmbientIn(ctx), LeaseIn(ctx, g), w.Lease()
	if outer, ok := ctx.(*waiterContext); ok && outer.Gate == g && outer.User.Key == u.Key {
		w.parent = outer.parent // Tries that nest directly build no chain of contexts.
	}
	now := g.lock()
	defer g.unlock(now)
	u.Class.Priority = w.ambient.Priority
	g.enqueue(now, &w.Place)
	if !w.held {
		w.answered = make(chan struct{})
	}
	return w.answered
}

// Held reports whether the place has been granted.
func (w *Waiter) Held() bool {
	w.Gate.mu.Lock()
	defer w.Gate.mu.Unlock()
	return w.held
}

// Abandon takes back the request, or the place if it has just been granted.
func (w *Waiter) Abandon() {
	if !w.Withdraw() && w.held {
		w.Release(Report{})
	}
}

// Insist raises the limit until the request is granted, and reports whether it got that
// far. It stops once more at once has been seen not to help. One step may not do, since
// the new place goes to whoever is first in line.
func (w *Waiter) Insist() bool {
	g := w.Gate
	for {
		now := g.lock()
		before, held := g.rule.Limit(), w.held
		if w.waiting && g.full() && !g.heldBack(now) {
			g.rule.Insist(now)
		}
		raised := g.rule.Limit() > before
		g.unlock(now)
		if !raised {
			return held
		}
	}
}

// Outranks reports whether requests wait that have a lower priority, or a much busier tenant.
func (w *Waiter) Outranks() bool {
	w.Gate.mu.Lock()
	defer w.Gate.mu.Unlock()
	return w.waiting && w.Gate.line.lastBehind(w.class) != nil
}

// Displace sheds about the last of the requests that w outranks, and reports whether there was one.
func (w *Waiter) Displace() bool {
	g := w.Gate
	now := g.lock()
	defer g.unlock(now)
	if !w.waiting {
		return false
	}
	behind := g.line.lastBehind(w.class)
	if behind == nil {
		return false
	}
	last, ok := behind.last.Holder.(*Waiter)
	if !ok || !last.Sheds {
		return false
	}
	g.withdraw(now, &last.Place)
	close(last.answered)
	return true
}

// Context returns the context for the try: the one given to Enter, with w's lease.
// It is called once, when the place is held.
func (w *Waiter) Context() context.Context {
	if s := w.ambient.Source; s != nil {
		s.Enter(w.lease)
	}
	return (*waiterContext)(w)
}

type waiterContext Waiter

func (c *waiterContext) Deadline() (time.Time, bool) { return c.parent.Deadline() }
func (c *waiterContext) Done() <-chan struct{}       { return c.parent.Done() }
func (c *waiterContext) Err() error                  { return c.parent.Err() }
func (c *waiterContext) String() string              { return fmt.Sprintf("%T.WithPlace", c.parent) }

func (c *waiterContext) Value(key any) any {
	switch {
	case key == AmbientKey{}:
		return &c.ambient
	case key == TaskKey{} && !c.Private, c.lease.Answers(key):
		return &c.lease
	}
	return c.parent.Value(key)
}
