package engine

import (
	"container/list"
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/stride-go/stride/internal/retry"
)

// ranks is how many counts of tries are told apart among the tasks that are due.
const ranks = 10

// refused holds the tasks that wait for another try. Each has a hold on the crew, but no
// place and no goroutine. They count against Buffer in the calls that have one; elsewhere
// there are at most as many as there are items.
//
// Tasks that are due take turns with new ones, since only first tries tell about the load. Those with the fewest tries go
// first. Whether one goes before or after a new task changes with each of its tries, so that it cannot stay in step with a
// downstream that refuses every second try. Every item may need several tries, so in an outage each
// second turn of theirs goes to the task with the most.
type refused[T any] struct {
	*route[T]
	waiting, ready atomic.Int32 // all its tasks, and those that are due
	turns          atomic.Uint32

	mu  sync.Mutex
	due [ranks]list.List // of *wait[T], by tries and then oldest first
}

// A wait lasts until its task is taken, or the task's context is done. refused.mu guards it.
type wait[T any] struct {
	task   Task[T]
	timer  *time.Timer
	unbind func() bool
	first  bool // see retry.Verdict.Alone
	over   bool
}

// idle reports whether new tasks may run without a thought for refused ones. r may be nil.
func (r *refused[T]) idle() bool { return r == nil || r.ready.Load() == 0 }

func (r *refused[T]) take(runner *Runner) (Task[T], bool) {
	if r.idle() {
		return r.fresh.Take(runner)
	}
	turn := r.turns.Add(1) % 4
	fresh, most := turn%2 == 1, turn == 2
	if tries, first := r.peek(); first || !r.gate.Probing() {
		fresh, most = !first && (int(turn)+tries)%2 == 0, false
	}
	if fresh {
		if t, ok := r.fresh.Take(runner); ok {
			return t, true
		}
	}
	if t, ok := r.takeDue(func() *list.Element { return r.next(most) }); ok {
		return t, true
	}
	return r.fresh.Take(runner)
}

// peek tells about the due task with the fewest tries.
func (r *refused[T]) peek() (tries int, first bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if at := r.next(false); at != nil {
		w := at.Value.(*wait[T])
		return w.task.Past.history.Tries(), w.first
	}
	return 0, false
}

// next returns the oldest of the due tasks with the fewest tries, or with the most.
func (r *refused[T]) next(most bool) (at *list.Element) {
	for i := 0; i < ranks && (at == nil || most); i++ {
		if r.due[i].Len() > 0 {
			at = r.due[i].Front()
		}
	}
	return at
}

func (r *refused[T]) rankOf(t Task[T]) *list.List {
	return &r.due[min(t.Past.history.Tries(), ranks-1)]
}

// takeDue takes the task that pick finds under the lock, if any. The caller has a hold.
func (r *refused[T]) takeDue(pick func() *list.Element) (Task[T], bool) {
	r.mu.Lock()
	at := pick()
	if at == nil {
		r.mu.Unlock()
		return Task[T]{}, false
	}
	w := at.Value.(*wait[T])
	r.remove(w)
	r.mu.Unlock()
	r.engine.Drop()
	return w.task, true
}

// pause sets t aside for d, which must be positive.
func (r *refused[T]) pause(t Task[T], d time.Duration, first bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.engine.Hold()
	r.waiting.Add(1)
	w := &wait[T]{task: t, first: first}
	w.unbind = context.AfterFunc(t.Past.ctx, func() { r.cancel(w) })
	w.timer = time.AfterFunc(d, func() { r.makeDue(w) })
}

// remove ends w, and reports whether it was still going on. It needs mu, and leaves w's hold to the caller.
func (r *refused[T]) remove(w *wait[T]) bool {
	if w.over {
		return false
	}
	w.over = true
	w.timer.Stop()
	w.unbind()
	r.waiting.Add(-1)
	if past := w.task.Past; past.due != nil {
		r.rankOf(w.task).Remove(past.due)
		r.ready.Add(-1)
		past.due = nil
	}
	return true
}

func (r *refused[T]) makeDue(w *wait[T]) {
	e := r.engine
	r.mu.Lock()
	if w.over {
		r.mu.Unlock()
		return
	}
	e.Hold()
	defer e.Drop()
	w.task.Past.due = r.rankOf(w.task).PushBack(w)
	r.ready.Add(1)
	r.mu.Unlock()
	e.host.Due(w.task)
	r.wakes.Relay()
}

// cancel ends a task whose context is done.
func (r *refused[T]) cancel(w *wait[T]) {
	r.mu.Lock()
	waited := r.remove(w)
	r.mu.Unlock()
	if !waited {
		return
	}
	e := r.engine
	defer e.Drop()
	// A future that is cancelled ends with the cause. A pool that is forced to shut down reports the refusal.
	ending := retry.Ending{Outcome: retry.Undone, Err: w.task.Past.err}
	if e.Tasks.Err() == nil {
		ending.Err = context.Cause(w.task.Past.ctx)
	}
	e.end(w.task, &ending)
	e.Recheck()
}
