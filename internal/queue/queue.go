// Package queue is a first-in, first-out queue that many goroutines take from without a lock.
package queue

import (
	"math/bits"
	"slices"
	"sync/atomic"
)

const (
	smallest = 16   // slots in the first ring
	large    = 4096 // slots above which a mostly empty ring is replaced
)

// A Queue grows and shrinks with what it holds, and allocates nothing while that
// is steady. The zero value is empty. Calls of Push, Trim and DeleteFunc must not
// overlap; everything else may be called at any time.
//
// Items are numbered from 0. The slot of item i has the sequence number i while
// it is free for that item, and i+1 while it holds it. Only the pusher moves a
// slot from i to i+1, and only the goroutine that moved head past i frees
// it for the next lap, so a value has one writer and one reader.
type Queue[T any] struct {
	tail  atomic.Uint64 // the number of the next item pushed
	last  *ring[T]      // the pusher's
	_     [64]byte
	head  atomic.Uint64           // the number of the next item popped
	first atomic.Pointer[ring[T]] // holds that item, or precedes the ring that does
	_     [64]byte
}

type ring[T any] struct {
	slots []slot[T] // a power of two
	start uint64    // the number of its first item
	next  atomic.Pointer[ring[T]]
}

type slot[T any] struct {
	seq   atomic.Uint64
	value T
}

func (r *ring[T]) slot(i uint64) *slot[T] { return &r.slots[i&uint64(len(r.slots)-1)] }

// Push adds v at the end.
func (q *Queue[T]) Push(v T) {
	i, r := q.tail.Load(), q.last
	if r == nil || r.slot(i).seq.Load() != i {
		r = q.renew()
	} else if len(r.slots) > large && i%large == 0 && q.Len() < len(r.slots)/8 {
		r = q.renew()
	}
	s := r.slot(i)
	s.value = v
	q.tail.Store(i + 1)
	s.seq.Store(i + 1)
}

// renew leaves the present ring to be drained, and goes on in one that suits the length.
func (q *Queue[T]) renew() *ring[T] {
	size := max(smallest, 1<<bits.Len(uint(q.Len()+q.Len()/2)))
	r := &ring[T]{slots: make([]slot[T], size), start: q.tail.Load()}
	for i := range uint64(size) {
		r.slot(r.start + i).seq.Store(r.start + i)
	}
	if q.last == nil {
		q.first.Store(r)
	} else {
		q.last.next.Store(r)
	}
	q.last = r
	return r
}

// Trim lets go of the memory of an empty queue.
func (q *Queue[T]) Trim() {
	if q.last != nil && len(q.last.slots) > smallest && q.Len() == 0 {
		q.first.Store(q.renew())
	}
}

// front finds the oldest item, or returns a nil slot.
func (q *Queue[T]) front() (r *ring[T], s *slot[T], i uint64) {
	for {
		r = q.first.Load()
		if r == nil {
			return nil, nil, 0
		}
		i = q.head.Load()
		s = r.slot(i)
		if s.seq.Load() == i+1 {
			return r, s, i
		}
		if next := r.next.Load(); next != nil && i >= next.start {
			q.first.CompareAndSwap(r, next)
		} else if q.head.Load() == i && s.seq.Load() != i+1 {
			return nil, nil, 0
		}
	}
}

// Pop removes the oldest item, if there is one.
func (q *Queue[T]) Pop() (v T, ok bool) {
	for {
		r, s, i := q.front()
		if s == nil {
			return v, false
		}
		if q.head.CompareAndSwap(i, i+1) {
			v, s.value = s.value, v
			s.seq.Store(i + uint64(len(r.slots)))
			return v, true
		}
	}
}

// DeleteFunc removes the items for which del returns true, and returns how many
// they were. The others keep their order. Until it returns they may seem to be gone.
func (q *Queue[T]) DeleteFunc(del func(T) bool) int {
	tail := q.tail.Load()
	r, s, i := q.front()
	for s != nil && !q.head.CompareAndSwap(i, tail) { // All at once, so that no Pop overtakes.
		r, s, i = q.front()
	}
	if s == nil {
		return 0
	}
	items := make([]T, tail-i)
	for k := range items {
		for next := r.next.Load(); next != nil && i >= next.start; next = r.next.Load() {
			r = next
		}
		s = r.slot(i)
		items[k], s.value = s.value, items[k]
		s.seq.Store(i + uint64(len(r.slots)))
		i++
	}
	kept := slices.DeleteFunc(items, del)
	for _, v := range kept {
		q.Push(v)
	}
	return len(items) - len(kept)
}

// Ready reports whether Pop would have found an item. It sees every Push that has returned.
func (q *Queue[T]) Ready() bool {
	_, s, _ := q.front()
	return s != nil
}

// Popped is the number of items that have left.
func (q *Queue[T]) Popped() int64 { return int64(q.head.Load()) }

// Len is the number of items, counting one that is being pushed.
func (q *Queue[T]) Len() int {
	head := q.head.Load()
	return int(q.tail.Load() - head)
}
