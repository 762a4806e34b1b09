package crew

import (
	"context"
	"sync/atomic"

	"github.com/stride-go/stride/internal/gate"
)

// seats is a crew's part in a gate.Cap. Its workers need a seat before they ask for a place. Crews may share one.
type seats struct {
	cap   *gate.Cap
	own   *atomic.Int32 // free seats that are the crew's alone: those of spare, or the cap's Kept
	spare atomic.Int32
	user  atomic.Pointer[gate.User]
}

// Share makes the workers wait for seats of shared, beyond so many of the crew's own.
// With one of its own, a crew is slowed by the others but never stopped.
func (c *Crew) Share(shared *gate.Cap, own int) {
	c.seats.cap, c.seats.own = shared, &c.seats.spare
	c.seats.own.Store(int32(own))
}

// Found makes the zero Cap one of n seats, of which the crew keeps those that it has until others come to share it.
func (c *Crew) Found(shared *gate.Cap, n int) {
	shared.Seats = 1
	shared.Kept.Store(int32(n - 1))
	c.seats.cap, c.seats.own = shared, &shared.Kept
}

type seat struct {
	gate.Place
	worker *Worker
	from   gate.Lease // what the worker may borrow once it is seated; for a Single, the seat that it may borrow

	granted, recalled chan struct{} // for a Single
}

// Granted runs under the cap's lock, so nobody sees a worker between its two requests.
func (s *seat) Granted() {
	s.worker.seated.Store(onShared)
	if s.Single {
		close(s.granted)
	} else {
		s.worker.Request(s.from)
	}
}

func (s *seat) Backlog() int { return 0 }

// The kinds of seat that a worker has.
const (
	onNone = iota
	onOwn
	onShared
)

func (w *Worker) request(place gate.Lease) {
	s := &w.crew.seats
	if s.cap == nil {
		w.Request(place)
		return
	}
	if s.own.Load() > 0 {
		s.own.Add(-1)
		w.seated.Store(onOwn)
		w.Request(place)
		return
	}
	t := w.seat.Load()
	if t == nil {
		t = w.newSeat()
	}
	t.from = place
	t.Request(gate.Lease{})
}

func (w *Worker) newSeat() *seat {
	s := &w.crew.seats
	if s.user.Load() == nil {
		s.user.CompareAndSwap(nil, new(gate.User))
	}
	t := &seat{worker: w}
	t.Gate, t.Holder, t.User, t.Single = s.cap.Gate(), t, s.user.Load(), w.Single
	w.seat.Store(t)
	return t
}

// awaitSeat reports whether a Single that has its place got a seat before it was recalled.
// Had it taken the seat first, it could keep that from the work that has its lender's place.
func (w *Worker) awaitSeat() bool {
	t := w.seat.Load()
	if t == nil {
		return true
	}
	t.Request(t.from)
	select {
	case <-t.granted:
		return true
	default:
	}
	w.Untime()
	w.crew.Resummon() // The coming worker may have the last seat, and wait for this very place.
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	for suspended := w.Lease().Suspended(); ; suspended = nil {
		select {
		case <-t.granted:
			return true
		case <-t.recalled:
			if !t.Withdraw() {
				return true
			}
			cancel()
			return false
		case <-suspended: // A task may have that seat, and need this place to go on after Blocking.
			defer gate.Suspend(w.Lease()).Resume(ctx) //nolint:errcheck // It fails only once w is recalled.
		}
	}
}

func (w *Worker) withdraw() bool {
	if t := w.seat.Load(); t != nil && t.Withdraw() {
		return true
	}
	if !w.Withdraw() {
		return false
	}
	w.unseat()
	return true
}

// unseat reports whether the coming worker may be waiting for a shared seat that it no longer needs.
func (w *Worker) unseat() bool {
	seated := w.seated.Swap(onNone)
	if seated == onShared {
		w.seat.Load().Release(gate.Report{})
	}
	if seated != onOwn {
		return false
	}
	s := &w.crew.seats
	free := s.own.Add(1)
	if free > 1 && s.own == &s.cap.Kept {
		s.cap.Pass()
	}
	return free == 1
}

// SeatLease names w's seat during the try that place names. It is zero if there is no cap, or that try is over.
func (w *Worker) SeatLease(place gate.Lease) gate.Lease {
	if t := w.seat.Load(); t != nil && w.seated.Load() == onShared {
		if l := t.Lease(); place.Live() {
			return l.Pinned()
		}
	}
	return gate.Lease{}
}

// FreeOwnSeat frees w's seat until undo, if it is one of the crew's own. A try runs, and the caller has a hold.
func (w *Worker) FreeOwnSeat() (undo func()) {
	if w.seated.Load() != onOwn {
		return func() {}
	}
	own := w.crew.seats.own
	own.Add(1)
	w.crew.Resummon()
	return func() { own.Add(-1) } // If another worker has it by then, the next to leave gives up none.
}

// EndTry ends the leases on w's place and seat, and reports whether either may have been lent.
func (w *Worker) EndTry() bool {
	lent := w.EndLease()
	return w.seated.Load() == onShared && w.seat.Load().EndLease() || lent
}

// KeepsSeat reports whether w may go on to another try after one that may have lent its seat.
func (w *Worker) KeepsSeat() (kept bool) {
	if w.seated.Load() != onShared {
		return true
	}
	kept, _ = w.seat.Load().Next(gate.Report{})
	if !kept {
		w.seated.Store(onNone)
	}
	return kept
}
