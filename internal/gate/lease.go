package gate

import "context"

// A Lease lets nested work borrow the place of one try, until that try ends.
// The zero Lease lends nothing.
type Lease struct {
	place     *Place
	turn      uint64
	pinned    bool
	reluctant bool // the try is a source's; see Gate.mayBorrow
}

// Lease names the try that p is running or about to run.
func (p *Place) Lease() Lease { return Lease{place: p, turn: p.turn.Load()} }

// EndLease ends the try that Lease named. If it returns true, the holder must
// report before it runs another, for the place may have been lent.
//
// A borrower sets asked and then reads turn; this adds to turn and then reads
// asked. So either the borrower sees that the try is over, or the holder sees it.
func (p *Place) EndLease() (report bool) {
	p.turn.Add(1)
	return p.asked.Load()
}

// Live reports whether the try is still running.
func (l Lease) Live() bool { return l.place != nil && l.place.turn.Load() == l.turn }

// Lends reports whether the try, or one that it is nested in, is still running.
func (l Lease) Lends() bool {
	if l.place == nil {
		return false
	}
	g := l.place.Gate
	g.mu.Lock()
	defer g.mu.Unlock()
	for l.place != nil && !l.Live() {
		l = l.place.from
	}
	return l.place != nil
}

// Pinned returns l for a try that others may be waiting for. No visitor gets ahead of the work nested in it.
func (l Lease) Pinned() Lease {
	l.pinned = true
	return l
}

// Since is the number of tries between an earlier lease on the same place and l.
func (l Lease) Since(earlier Lease) uint64 { return l.turn - earlier.turn }

// Later names the try that comes n after l's.
func (l Lease) Later(n uint64) Lease {
	l.turn += n
	return l
}

// Holder is the holder of the leased place.
func (l Lease) Holder() Holder { return l.place.Holder }

// A Carried is a Lease as the value of a context, whose key is the gate.
type Carried struct {
	Lease
	ctx, parent context.Context // the one that Context made for it, and that one's parent
}

// LeaseIn returns the lease on a place of g that ctx carries, if any.
func (g *Gate) LeaseIn(ctx context.Context) Lease {
	if c, ok := ctx.Value(g).(*Carried); ok {
		return c.Lease
	}
	return Lease{}
}

// Context returns a child of ctx that carries p's Lease.
func (p *Place) Context(ctx context.Context) context.Context {
	return context.WithValue(ctx, p.Gate, &Carried{Lease: p.Lease()})
}
