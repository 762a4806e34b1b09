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
	return l.nearest().place != nil
}

// nearest names the innermost of l's try and those around it that is still running, if any. It needs the gate's lock.
func (l Lease) nearest() Lease {
	for l.place != nil && !l.Live() {
		l = l.place.from
	}
	return l
}

// Pinned returns l for a try that others may be waiting for. No visitor gets ahead of the work nested in it.
func (l Lease) Pinned() Lease {
	l.pinned = true
	return l
}

// Turn tells the tries of one place apart. It grows by one with each.
func (l Lease) Turn() uint64 { return l.turn }

// LeaseAt names the try of p that has that Turn.
func (p *Place) LeaseAt(turn uint64) Lease { return Lease{place: p, turn: turn} }

// Gate is that of the leased place.
func (l Lease) Gate() *Gate { return l.place.Gate }

// Key is that of the leased place's User.
func (l Lease) Key() Key { return l.place.User.Key }

// Holder is the holder of the leased place.
func (l Lease) Holder() Holder { return l.place.Holder }

// A Key is one of a set of keys that each have a gate.
type Key interface {
	// Owns reports whether a context key stands for that set.
	Owns(contextKey any) bool
}

// Answers reports whether the context of l's try must have a *Lease under key. That is its gate, or its Key's set.
func (l Lease) Answers(key any) bool {
	return l.place != nil && (key == any(l.place.Gate) || l.place.User.Key != nil && l.place.User.Key.Owns(key))
}

// LeaseIn returns the lease that ctx has under key, if any.
func LeaseIn(ctx context.Context, key any) Lease {
	if l, ok := ctx.Value(key).(*Lease); ok {
		return *l
	}
	return Lease{}
}
