package crew

import (
	"runtime"
	"runtime/pprof"
	"sync/atomic"
	"time"

	"github.com/stride-go/stride/internal/gate"
)

// A Loop is what a worker does with a place.
type Loop interface {
	// Serve runs tasks, and ends with Worker.Leave.
	Serve()
}

// A Worker is a place and the goroutine that runs tasks in it.
type Worker struct {
	gate.Place
	Loop Loop

	crew     *Crew
	seat     atomic.Pointer[seat] // nil until it has asked a Cap
	seated   atomic.Uint32
	wake     chan struct{} // nil unless the goroutine exists and has parked
	parkedAt time.Time
	eager    int // polls to make without spinning first
}

func (c *Crew) enlist(w *Worker) *Worker {
	w.crew, w.Gate, w.Holder, w.User = c, c.Gate, w, &c.User
	return w
}

// Send starts w for one particular task, ahead of the crew's other work. It
// may borrow the given place and seat. The caller gives it a hold.
func (c *Crew) Send(w *Worker, place, seat gate.Lease) {
	w.Single = true
	c.enlist(w)
	if c.seats.cap != nil {
		t := w.newSeat()
		t.from, t.granted, t.recalled = seat, make(chan struct{}), make(chan struct{})
	}
	w.Request(place)
}

// Recall undoes Send, unless w has started.
func (c *Crew) Recall(w *Worker) {
	if w.Withdraw() {
		c.Drop()
	} else if t := w.seat.Load(); t != nil {
		close(t.recalled)
	}
}

// Granted starts or wakes the goroutine.
func (w *Worker) Granted() {
	if w.wake != nil {
		w.wake <- struct{}{}
		return
	}
	w.crew.Alive.Add(1)
	go w.run()
}

// Backlog implements gate.Holder.
func (w *Worker) Backlog() int {
	if w.Single {
		return 0
	}
	return w.crew.job.Backlog()
}

func (w *Worker) run() {
	c := w.crew
	defer c.Alive.Done()
	growStack()
	// It would inherit labels from whichever goroutine started it: a timer, a task
	// that added an item, or another call that freed a place.
	pprof.SetGoroutineLabels(c.Labels)
	if w.Single && !w.awaitSeat() {
		w.Leave(true, gate.Report{}, false)
		return
	}
	for {
		if !w.Single {
			c.state.And(^uint32(coming))
		}
		w.Loop.Serve()
		if w.wake == nil {
			return
		}
		if _, ok := <-w.wake; !ok {
			return
		}
	}
}

// growStack enlarges a new goroutine's stack while there is one frame to copy. Left to
// happen deep inside the gate, it would take a third of a small call's time.
//
//go:noinline
func growStack() {
	var room [2048]byte
	runtime.KeepAlive(&room)
}

// Leave gives up the place, if w still holds it, with the given report, and
// the seat. The goroutine then parks, unless it is dying or of no more use.
func (w *Worker) Leave(held bool, r gate.Report, dying bool) {
	c := w.crew
	wanted := c.job.Ready()
	if !wanted {
		c.Recheck() // While a producer waits for room, the gate must go on seeing that.
	}
	if held {
		w.Release(r)
	}
	if w.unseat() {
		c.Resummon()
	}
	if !w.Single && !dying && (wanted || c.Parks) {
		if w.wake == nil {
			w.wake = make(chan struct{}, 1)
		}
		c.park(w)
	} else {
		w.wake = nil
	}
	if c.job.Ready() {
		c.Nudge()
	}
	c.Drop()
}
