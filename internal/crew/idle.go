package crew

import (
	"runtime"
	"slices"
	"sync/atomic"
	"time"
)

const (
	// Polls is how often to yield and look for more quick work before
	// blocking: together about as long as blocking and waking would take.
	Polls = 16
	// Streak is how many quick tasks in a row suggest that more are on their way.
	Streak = 8
	// fewTasks is as many trivial ones as take no longer than the start of a worker.
	fewTasks = 32
)

// Poll waits a moment for work, and reports whether there is some. Meanwhile
// those who add work wake nobody.
func (w *Worker) Poll() (found bool) {
	c := w.crew
	if c.state.Or(polling)&polling != 0 {
		return false
	}
	w.eager--
	if w.eager < 0 {
		Spin()
		found, w.eager = c.job.Ready(), 0
		if c.job.Backlog() < Streak {
			w.eager = Polls // Tasks come one by one, so waiting only delays them.
		}
	}
	for i := 0; i < Polls && !found; i++ {
		runtime.Gosched()
		found = c.job.Ready()
	}
	c.state.And(^uint32(polling))
	return found
}

// Launch is the first Nudge. If there are a few trivial tasks, one worker is done before a second
// could start. So the caller then polls in place of that one while the first has its go.
func (c *Crew) Launch() {
	few := !c.Parks && c.job.Backlog() <= fewTasks
	c.Nudge()
	if few && c.state.Or(polling)&polling == 0 {
		runtime.Gosched()
		c.state.And(^uint32(polling))
		c.Relay()
	}
}

// Spin lets a few microseconds pass, in which the other side of a queue has its
// cache lines to itself. Two processors that hand over one quick task at a time
// spend longer on those lines than on the tasks.
func Spin() {
	var private atomic.Uint32
	for range 10_000 {
		private.Load()
	}
}

func (c *Crew) park(w *Worker) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.idle = append(c.idle, w)
	if c.Linger > 0 {
		w.parkedAt = time.Now()
		if c.sweeper == nil {
			c.sweeper = time.AfterFunc(c.Linger, c.sweep)
		}
	}
}

// sweep sends away the workers that have lingered for long enough.
func (c *Crew) sweep() {
	c.mu.Lock()
	now := time.Now()
	stay := slices.IndexFunc(c.idle, func(w *Worker) bool { return now.Sub(w.parkedAt) < c.Linger })
	if stay >= 0 {
		c.dismiss(stay)
		c.sweeper.Reset(c.Linger - now.Sub(c.idle[0].parkedAt))
		c.mu.Unlock()
		return
	}
	c.dismiss(len(c.idle))
	c.sweeper = nil
	c.mu.Unlock()
	c.Rested()
}

// dismiss ends the n workers that have been parked longest.
func (c *Crew) dismiss(n int) {
	for _, w := range c.idle[:n] {
		close(w.wake)
	}
	c.idle = slices.Delete(c.idle, 0, n)
}
