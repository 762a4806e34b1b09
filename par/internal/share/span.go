package share

import (
	"math/rand/v2"
	"sync"
	"sync/atomic"
)

// A span holds the items of a run that nobody has claimed yet.
type span struct {
	mu     sync.Mutex
	lo, hi int  // under mu
	task   Task // written by the owner under mu; read by the owner, or under mu
	// yield asks the owner to hand back the rest of its chunk. It is set under mu
	// while the span is empty, and cleared by the next claim.
	yield atomic.Bool
}

func (s *span) hasItems() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.lo < s.hi
}

// set is for the owner alone.
func (s *span) set(lo, hi int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.lo, s.hi = lo, hi
}

// steal moves items from another span to own, which is empty. It reports false
// only if there was no item left to claim, or the job has failed.
func (j *job) steal(own *span) bool {
	for !j.failed.Load() {
		moves := j.moves.Load()
		j.mu.Lock()
		spans := j.spans
		j.mu.Unlock()
		// Thieves start at different places, so that they do not queue at one span.
		count, first := len(spans)+1, 0
		if j.style != frontFirst {
			first = rand.IntN(count)
		}
		for i := range count {
			victim := &j.lead
			if k := (first + i) % count; k > 0 {
				victim = spans[k-1]
			}
			if j.split(victim, own) {
				return true
			}
		}
		if j.moves.Load() == moves { // Otherwise items may have moved to a span already passed.
			break
		}
	}
	return false
}

// split moves the upper half of v to own, or a piece of its front for a
// frontFirst job, and reports whether v had any items. If not, it asks for some.
func (j *job) split(v, own *span) bool {
	procs := j.processors()
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.lo == v.hi {
		v.yield.Store(true)
		return false
	}
	own.mu.Lock() // Always a span with items and then an empty one, so there is no cycle.
	defer own.mu.Unlock()
	half := (v.hi-v.lo-1)/2 + 1
	if j.style == frontFirst {
		own.lo, own.hi = v.lo, v.lo+min(half, v.lo/(lookAhead*procs)+1)
		v.lo = own.hi
	} else {
		own.lo, own.hi = v.hi-half, v.hi
		v.hi = own.lo
	}
	own.task = v.task.Fork(own.lo)
	j.moves.Add(1)
	return true
}
