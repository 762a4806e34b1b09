package crew

import "github.com/stride-go/stride/internal/gate"

// seats is a crew's part in a cap: a second, fixed gate, whose places are called
// seats. A worker needs a seat before it asks for a place.
type seats struct {
	cap   *gate.Gate
	user  gate.User
	spare gate.Place // lent to one worker at a time, unless from is zero
	from  gate.Lease
}

// Cap makes each worker wait for a seat of g. With a seat of its own
// besides, a crew is slowed by others that share g, but never stopped.
func (c *Crew) Cap(g *gate.Gate, own bool) {
	if c.seats = (&seats{cap: g}); own {
		c.seats.from = c.seats.spare.Stand(g)
	}
}

func (s *seats) own() gate.Lease {
	if s == nil {
		return gate.Lease{}
	}
	return s.from
}

func (s *seats) seatOf(w *Worker) *seat {
	t := &seat{worker: w}
	t.Gate, t.Holder, t.User, t.Single = s.cap, t, &s.user, w.Single
	return t
}

type seat struct {
	gate.Place
	worker *Worker
	from   gate.Lease // what the worker may borrow once it is seated
	held   bool
}

// Granted runs under the cap's lock, so nobody sees a worker between its two requests.
func (s *seat) Granted() {
	s.held = true
	s.worker.Request(s.from)
}

func (s *seat) Backlog() int { return 0 }

func (s *seat) release() {
	if s != nil && s.held {
		s.held = false
		s.Release(gate.Report{})
	}
}

func (w *Worker) request(place, seat gate.Lease) {
	if w.seat == nil {
		w.Request(place)
		return
	}
	w.seat.from = place
	w.seat.Request(seat)
}

func (w *Worker) withdraw() bool {
	if w.seat != nil && w.seat.Withdraw() {
		return true
	}
	if !w.Withdraw() {
		return false
	}
	w.seat.release()
	return true
}

// SeatLease names w's seat during the try that place names. It is zero if there is no cap, or that try is over.
func (w *Worker) SeatLease(place gate.Lease) gate.Lease {
	if w.seat != nil {
		if l := w.seat.Lease(); place.Live() {
			return l.Pinned()
		}
	}
	return gate.Lease{}
}

// EndTry ends the leases on w's place and seat, and reports whether either may have been lent.
func (w *Worker) EndTry() bool {
	lent := w.EndLease()
	return w.seat != nil && w.seat.EndLease() || lent
}

// KeepsSeat reports whether w may go on to another try after one that may have lent its seat.
func (w *Worker) KeepsSeat() bool {
	if w.seat != nil {
		w.seat.held, _ = w.seat.Next(gate.Report{})
		return w.seat.held
	}
	return true
}
