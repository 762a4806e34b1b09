package gate

import "context"

// A Waiter is a place for one goroutine that waits for it. It is requested once.
type Waiter struct {
	Place
	carried  Carried
	indirect bool          // it is nested, under a context derived from the outer try's
	held     bool          // guarded by the gate's lock
	granted  chan struct{} // made only if it has to wait
}

// Granted implements Holder.
func (w *Waiter) Granted() {
	w.held = true
	if w.granted != nil {
		close(w.granted)
	}
}

// Backlog implements Holder.
func (w *Waiter) Backlog() int { return 1 }

// Enter asks g for a place, which may be the one that ctx has a lease on. The
// returned channel is nil if the place is held at once, and is otherwise closed
// when it is. A caller that stops waiting must call Abandon.
func (w *Waiter) Enter(ctx context.Context, g *Gate, u *User) <-chan struct{} {
	w.Gate, w.Holder, w.User, w.carried.parent = g, w, u, ctx
	if outer, ok := ctx.Value(g).(*Carried); ok {
		if w.from = outer.Lease; outer.ctx == ctx {
			w.carried.parent = outer.parent // Tries that nest directly build no chain of contexts.
		} else {
			w.indirect = true
		}
	}
	w.carried.Lease = w.Lease()
	now := g.lock()
	defer g.unlock(now)
	g.enqueue(now, &w.Place)
	if !w.held {
		w.granted = make(chan struct{})
	}
	return w.granted
}

// Context returns the context for the try: the one given to Enter, with w's lease.
// It is called once, when the place is held.
func (w *Waiter) Context() context.Context {
	c := &w.carried
	s := SourceIn(c.parent)
	if s != nil {
		s.Enter(c.Lease)
	}
	if w.indirect { // The next level's search for a source ends here.
		c.parent = context.WithValue(c.parent, SourceKey{}, s)
	}
	c.ctx = context.WithValue(c.parent, w.Gate, c)
	return c.ctx
}

// Abandon takes back the request, or the place if it has just been granted.
func (w *Waiter) Abandon() {
	if !w.Withdraw() {
		w.Release(Report{})
	}
}

// Insist raises the limit until the request is granted, and reports whether it got that
// far. It stops once more at once has been seen not to help. One step may not do, since
// the new place goes to whoever has waited longest.
func (w *Waiter) Insist() bool {
	g := w.Gate
	for {
		now := g.lock()
		before, held := g.rule.Limit(), w.held
		if !held && g.running >= before && !g.heldBack(now) {
			g.rule.Insist(now)
		}
		raised := g.rule.Limit() > before
		g.unlock(now)
		if !raised {
			return held
		}
	}
}
