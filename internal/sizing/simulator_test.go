package sizing

import (
	"cmp"
	"math"
	"time"
)

// A downstream takes a try, and sooner or later ends it.
type downstream func(t *try)

// A scenario is a downstream and its users.
type scenario struct {
	name    string
	serve   downstream
	items   int           // of a whole job; 0: they never run out
	length  time.Duration // of a run whose items never run out
	warmUp  time.Duration // the part of length that is not scored
	users   int           // limiters that share it
	compute bool          // tries never block
	hogs    int           // other goroutines that always want a processor

	supply func(now time.Duration) bool // whether the items that never run out are there; nil: always
	batch  int                          // a whole job comes so many at a time; 0: all at once
	gap    time.Duration                // from the end of a batch to the next; it is not scored
}

// A tally is what a run did, over all users.
type tally struct {
	took              time.Duration // the part that is scored
	successes, errors float64
	lost              int // items of a whole job that might have succeeded, and did not
	inFlight          float64
}

const (
	simProcs   = 2
	simCeiling = 256
	// simTries is how often an item of a whole job is tried while it is refused.
	simTries = 9
)

// A simulation runs a scenario in virtual time.
type simulation struct {
	scenario
	tally
	now    time.Duration
	events minHeap[func()]
	load   int // tries in flight
	users  []*user
	come   int // items of a whole job that have come
	ended  int // and ended
	idle   time.Duration
}

// A user plays the part of the gate and its workers.
type user struct {
	Rule
	sim     *simulation
	running int
	next    int    // the next new item
	due     []*try // refused tries whose pause is over
	opens   time.Duration
	wakeAt  time.Duration
	lookIn  time.Duration
}

// A try is one attempt at an item.
type try struct {
	*simulation
	user     *user
	item     int
	refusals int
	ticket   Ticket
	bad      bool          // it fails at any load
	pause    time.Duration // asked for with a refusal
}

func (s *simulation) after(d time.Duration, do func()) { s.events.push(s.now+max(d, 1), do) }

// end ends t after the given time.
func (t *try) end(took time.Duration, outcome Outcome) {
	t.after(took, func() { t.user.finish(t, outcome) })
}

// simulate runs s from cold, with a limit from lo to hi. watch, if not nil, sees every event.
func simulate(s scenario, lo, hi int, watch func(*simulation)) tally {
	sim := &simulation{scenario: s, come: cmp.Or(s.batch, s.items)}
	for range max(s.users, 1) {
		u := &user{sim: sim}
		u.Init(lo, hi, simProcs)
		sim.users = append(sim.users, u)
		u.fill()
	}
	end, area := s.length, 0.0
	if s.items > 0 {
		end = math.MaxInt64
	}
	for s.items == 0 || sim.ended < s.items {
		at := sim.events[0].at
		area += float64(sim.load) * float64(max(0, min(at, end)-max(sim.now, s.warmUp)))
		if sim.now = min(at, end); at > end {
			break
		}
		if sim.events.pop()(); watch != nil {
			watch(sim)
		}
	}
	sim.took = sim.now - s.warmUp - sim.idle
	sim.inFlight = area / float64(sim.took)
	return sim.tally
}

func (u *user) pressed() bool {
	s := u.sim
	return (s.supply == nil || s.supply(s.now)) && (s.items == 0 || u.next < min(s.come, s.items)) || len(u.due) > 0
}

func (u *user) fill() {
	s := u.sim
	for u.pressed() && u.running < u.Limit() && s.now >= u.opens {
		t := &try{simulation: s, user: u, item: u.next}
		if len(u.due) > 0 {
			t, u.due = u.due[0], u.due[1:]
		} else {
			u.next++
		}
		u.running++
		s.load++
		t.ticket = u.Start(s.now, u.running)
		u.opens = s.now + u.Gap()
		s.serve(t)
	}
	switch at, stalls := u.StallsAt(); {
	case !u.pressed():
		if s.supply != nil {
			u.wake(s.now + s.length/1000)
		}
	case s.now < u.opens:
		u.wake(u.opens)
	case u.Cold():
		u.wake(s.now + u.lookIn + 10*time.Microsecond)
	case stalls:
		u.wake(at)
	}
}

// wake is the gate's timer.
func (u *user) wake(at time.Duration) {
	s := u.sim
	if u.wakeAt > s.now && u.wakeAt <= at {
		return
	}
	u.wakeAt = max(at, s.now+1)
	s.after(at-s.now, func() {
		if u.wakeAt != s.now {
			return
		}
		if u.running >= u.Limit() && u.pressed() {
			if u.lookIn = min(2*u.lookIn+100*time.Microsecond, 5*time.Millisecond); u.sight().Waiting(u.running) {
				u.Blocked(s.now)
			}
			u.see()
			u.Stalled(s.now)
		}
		u.fill()
	})
}

func (u *user) sight() Sight {
	s := u.sim
	sight := Sight{Procs: simProcs, Busy: s.hogs}
	if s.compute {
		sight.Busy += s.load
	}
	sight.CPU = s.now * time.Duration(min(sight.Busy, simProcs))
	return sight
}

func (u *user) see() {
	if u.Curious(u.sim.now) {
		u.See(u.sim.now, u.sight(), u.running)
	}
}

func (u *user) finish(t *try, outcome Outcome) {
	s := u.sim
	u.see()
	u.Finish(s.now, t.ticket, Result{Outcome: outcome, Tries: 1, InFlight: u.running, Pressed: u.pressed(), Pause: t.pause})
	u.running--
	s.load--
	u.opens, t.pause = max(u.opens, s.now+t.pause), 0
	switch {
	case s.now <= s.warmUp:
	case outcome == Success:
		s.successes++
	default:
		s.errors++
	}
	if t.refusals++; s.items > 0 && outcome == Refusal && t.refusals < simTries {
		s.after(5*time.Millisecond<<t.refusals, func() { u.due = append(u.due, t); u.fill() })
	} else if s.ended++; outcome != Success && !t.bad {
		s.lost++
	}
	if s.ended == s.come && s.ended < s.items {
		s.after(s.gap, func() { s.come, s.idle = s.come+s.batch, s.idle+s.gap; u.fill() })
	}
	u.fill()
}

// A minHeap orders values by time. container/heap would allocate for each of
// the tens of millions of events.
type minHeap[T any] []timed[T]

type timed[T any] struct {
	at    time.Duration
	value T
}

func (h *minHeap[T]) push(at time.Duration, v T) {
	s := append(*h, timed[T]{})
	i := len(s) - 1
	for ; i > 0 && s[(i-1)/2].at > at; i = (i - 1) / 2 {
		s[i] = s[(i-1)/2]
	}
	s[i], *h = timed[T]{at, v}, s
}

func (h *minHeap[T]) pop() T {
	s, n := *h, len(*h)-1
	top, last, i := s[0], s[n], 0
	for child := 1; child < n; child = 2*i + 1 {
		if child+1 < n && s[child+1].at < s[child].at {
			child++
		}
		if s[child].at >= last.at {
			break
		}
		s[i], i = s[child], child
	}
	s[i], *h = last, s[:n]
	return top.value
}
