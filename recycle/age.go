package recycle

import (
	"runtime"
	"time"
	"weak"

	"github.com/stride-go/stride/internal/heap"
)

const (
	// lifetime is how long an unused object is kept: long enough to bridge the
	// gaps in bursty traffic, and short enough that a peak is soon given back.
	lifetime = 5 * time.Second

	// agePeriod is the least time between two rounds of ageing. Each one scans
	// the depot, and makes a busy pool earn its caches again.
	agePeriod = time.Second
)

var epoch = time.Now()

// clock is monotonic and positive, except inside a synctest bubble.
func clock() time.Duration { return time.Since(epoch) }

// age expires old objects, and closes the caches so that theirs come back to the
// depot: through the processor's next call, or else in the next round. It
// reports whether the pool may still hold anything. The world must have been
// stopped since the last call; see cache.
func (p *Pool[T]) age(now time.Duration) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.pins.settle()
	for _, c := range p.allCaches() {
		if c.isOpen() {
			c.limit.Store(0)
			c.closedAt = now
		} else {
			p.drain(c)
		}
	}
	p.demand.room = 0
	p.depot.expire(now)
	p.watched = p.reserved+p.depot.len() > 0
	if !p.watched {
		p.caches.Store(nil)
		p.depot = depot[T]{}
	}
	return p.watched
}

// A watcher ages a pool after collections. Nothing refers to it, so each
// collection runs its finalizer, outside any synctest bubble, and the finalizer
// sets itself again. (A cleanup would need a new object every time.)
//
// The watcher is reachable until its finalizer has done its work, so the
// collection that next finds it unreachable ends its marking, with the world
// stopped, after that work.
type watcher struct {
	age func(now time.Duration, tight bool) (again bool)
	due time.Duration
}

func watch[T any](p *Pool[T]) {
	ref := weak.Make(p)
	w := &watcher{age: func(now time.Duration, tight bool) bool {
		p := ref.Value()
		if p == nil {
			return false
		}
		if tight {
			p.Clear()
		}
		return p.age(now)
	}}
	runtime.SetFinalizer(w, (*watcher).collected)
}

func (w *watcher) collected() {
	if now, tight := clock(), heap.Tight(); tight || now >= w.due {
		if !w.age(now, tight) {
			return
		}
		w.due = now + agePeriod
	}
	runtime.SetFinalizer(w, (*watcher).collected)
}
