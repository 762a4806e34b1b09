package engine

import (
	"container/list"
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/stride-go/stride/internal/gate"
	"github.com/stride-go/stride/internal/retry"
)

// refused holds the tasks that wait for another try. Each has a hold on the crew, but no
// place and no goroutine. They count against Buffer in the calls that have one; elsewhere
// there are at most as many as there are items.
//
// Most engines never need one, and the methods that workers always call accept nil.
type refused[T any] struct {
	*route[T]
	ready, kept atomic.Int32 // the tasks that could be taken, and those in busy and closed
	barred      atomic.Bool  // there is a favourite, or a lead
	compare     atomic.Bool  // the next task should be a new one

	mu        sync.Mutex // guards the rest, which are lists of *wait[T], oldest first
	paused    list.List  // for their time
	busy      list.List  // for another try to end
	closed    list.List  // for the downstream to open
	due       list.List  // for a worker; they go before new tasks
	lead      list.List  // no task, but a time in which none starts
	favourite *wait[T]   // for which room is being made
	watchers  int        // see watch
}

// A wait is in one of those lists, until it is taken or the task's context is done.
type wait[T any] struct {
	task   Task[T]
	in     *list.List // nil once it is over
	at     *list.Element
	timer  *time.Timer
	unbind func() bool
	lead   time.Duration // of a favourite
	claims bool          // it becomes the favourite if another try ends
}

func (r *refused[T]) len() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.paused.Len() + r.busy.Len() + r.closed.Len() + r.due.Len()
}

// idle reports whether new tasks may run without a thought for refused ones.
func (r *refused[T]) idle() bool {
	return r == nil || r.ready.Load() == 0 && !r.keeps() && !r.barred.Load()
}

func (r *refused[T]) keeps() bool { return r != nil && r.kept.Load() > 0 }

// take prefers a task that is due. But a new one follows each repeated refusal, which shows
// whether the item is at fault.
func (r *refused[T]) take(runner *Runner) (t Task[T], ok bool) {
	next := r.due.Front
	if r.barred.Load() {
		return r.takeDue(r.dueFavourite)
	}
	if r.compare.Load() && r.compare.Swap(false) {
		if t, ok = r.fresh.Take(runner); ok {
			return t, true
		}
	}
	if r.gate.Closed() {
		next = r.bestProbe
	}
	if r.ready.Load() > 0 {
		if t, ok = r.takeDue(next); ok {
			return t, true
		}
	}
	return r.fresh.Take(runner)
}

func (r *refused[T]) dueFavourite() *list.Element {
	if r.favourite == nil {
		return nil
	}
	return r.favourite.task.Past.due
}

func (r *refused[T]) bestProbe() (best *list.Element) {
	rank := func(at *list.Element) int { return at.Value.(*wait[T]).task.Past.history.Rank() }
	for at := r.due.Front(); at != nil; at = at.Next() {
		if best == nil || rank(at) > rank(best) {
			best = at
		}
	}
	return best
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
	if w == r.favourite {
		r.begin(&r.lead, w.task, w.lead)
	}
	r.move(w, nil)
	r.mu.Unlock()
	r.engine.Drop()
	return w.task, true
}

// pause sets t aside until it is due for another try.
func (r *refused[T]) pause(t Task[T], d time.Duration) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.begin(&r.paused, t, d)
}

// putBack makes t due again, for its try did not begin.
func (r *refused[T]) putBack(t Task[T]) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.begin(&r.due, t, retry.Never)
}

// reprieve sets t aside again, if a try in p would be spent in vain.
func (r *refused[T]) reprieve(t Task[T], p *gate.Place) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.watch(1) // An opening from now on finds the task in its list.
	defer r.watch(-1)
	switch v := p.Reprieve(&t.Past.history); v.Until {
	case retry.Now:
		return false
	case retry.Open:
		r.begin(&r.closed, t, v.For).claims = v.Claims
	case retry.End:
		r.begin(&r.busy, t, v.For).claims = v.Claims
	case retry.Room:
		if w := r.begin(&r.paused, t, v.For); r.favourite == nil {
			r.favourite, w.lead = w, v.Lead
			r.publish()
		}
	}
	return true
}

// watch counts those who need Wake. A shared gate must not keep an engine that has ended.
func (r *refused[T]) watch(delta int) {
	if r.watchers += delta; r.watchers == 0 {
		r.gate.Reopened().Remove(r)
	} else if r.watchers == delta {
		r.gate.Reopened().Add(r)
	}
}

// begin starts a wait that lasts for d at most. It needs mu.
func (r *refused[T]) begin(in *list.List, t Task[T], d time.Duration) *wait[T] {
	r.engine.Hold()
	w, ctx := &wait[T]{task: t}, t.Past.ctx
	r.move(w, in)
	if w.unbind = context.AfterFunc(ctx, func() { r.cancel(w) }); d != retry.Never {
		w.timer = time.AfterFunc(d, func() { r.end(w, false) })
	}
	return w
}

// move takes w to another list, or out of all. It needs mu.
func (r *refused[T]) move(w *wait[T], to *list.List) {
	if w.in != nil {
		w.in.Remove(w.at)
	}
	if to == &r.due && (w.in == &r.busy || w.task.Past.history.Favoured()) { // Others would take the room that it waited for.
		w.at = to.PushFront(w)
	} else if to != nil {
		w.at = to.PushBack(w)
	} else if w.unbind(); w == r.favourite {
		r.favourite = nil
	}
	if w.timer != nil {
		w.timer.Stop()
	}
	switch w.in {
	case &r.closed:
		r.watch(-1)
	case &r.due:
		w.task.Past.due = nil
	}
	switch w.in = to; to {
	case &r.closed:
		r.watch(1)
	case &r.due:
		w.task.Past.due = w.at
	}
	r.publish()
}

// publish sets what is read without the lock.
func (r *refused[T]) publish() {
	ready, barred := r.due.Len(), r.favourite != nil || r.lead.Len() > 0
	if barred && r.dueFavourite() == nil {
		ready = 0
	}
	r.ready.Store(int32(ready))
	r.kept.Store(int32(r.busy.Len() + r.closed.Len()))
	r.barred.Store(barred)
}

// end makes w's task due, or ends a lead. w may be nil, or have ended.
// cleared says that another try has just ended.
func (r *refused[T]) end(w *wait[T], cleared bool) {
	e := r.engine
	r.mu.Lock()
	switch {
	case w == nil || w.in == nil || w.in == &r.due:
		r.mu.Unlock()
		return
	case w.in == &r.lead:
		r.move(w, nil)
		r.mu.Unlock()
	default:
		if e.Hold(); cleared {
			if w.task.Past.history.Clear(); w.claims && r.favourite == nil {
				r.favourite = w
			}
		}
		r.move(w, &r.due)
		r.mu.Unlock()
		e.host.Due(w.task)
	}
	r.wakes.Relay()
	e.Drop()
}

// cancel ends a task whose context is done.
func (r *refused[T]) cancel(w *wait[T]) {
	r.mu.Lock()
	in := w.in
	if in != nil {
		r.move(w, nil)
	}
	r.mu.Unlock()
	if in == nil {
		return
	}
	e := r.engine
	defer e.Drop()
	if in != &r.lead {
		// A future that is cancelled ends with the cause. A pool that is forced to shut down reports the refusal.
		ending := retry.Ending{Outcome: retry.Undone, Err: w.task.Past.err}
		if e.Tasks.Err() == nil {
			ending.Err = context.Cause(w.task.Past.ctx)
		}
		e.end(w.task, &ending)
	}
	if e.Recheck(); e.Stop.Err() == nil {
		r.wakes.Relay() // It may have been the favourite.
	}
}

// oldest returns the first wait in the first of the lists that has one.
func (r *refused[T]) oldest(lists ...*list.List) *wait[T] {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, l := range lists {
		if first := l.Front(); first != nil {
			return first.Value.(*wait[T])
		}
	}
	return nil
}

// ended says that a try has ended that was not refused, so the downstream may have room for one.
func (r *refused[T]) ended() {
	if r.keeps() {
		r.end(r.oldest(&r.busy, &r.closed), true)
	}
}

// left says that a worker has left. After the last, there is no try to wait for.
func (r *refused[T]) left() {
	if r.keeps() && !r.gate.Holds(r.user) {
		r.end(r.oldest(&r.busy), false)
	}
}

// Wake ends the waits for the downstream to open. The gate is locked.
func (r *refused[T]) Wake() {
	if !r.engine.TryHold() {
		return
	}
	go func() {
		defer r.engine.Drop()
		r.mu.Lock()
		n := r.closed.Len()
		r.mu.Unlock()
		for range n {
			r.end(r.oldest(&r.closed), false)
		}
	}()
}
