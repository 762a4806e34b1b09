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
	parts    = 4    // of a ring; each is reused as a whole
)

// A Queue grows and shrinks with what it holds, and allocates nothing while that
// is steady. The zero value is empty. Calls of Push, Trim and DeleteFunc must not
// overlap; everything else may be called at any time.
//
// Items are numbered from 0. Once item i has been pushed, the sequence number of its slot is above i. Only the
// goroutine that moves head past i reads the slot, and it then counts that for the slot's part. The pusher
// comes round to a part only if all its slots have been counted, so a value has one writer and one reader.
//
// An atomic write takes longer than all the rest, so a push makes one, and so does a pop of a Run.
type Queue[T any] struct {
	tail  uint64 // the number of the next item pushed
	free  uint64 // the first item whose slot is not known to be free
	last  atomic.Pointer[ring[T]]
	_     [64]byte
	head  atomic.Uint64           // the number of the next item popped
	first atomic.Pointer[ring[T]] // holds that item, or precedes the ring that does
	_     [64]byte
}

type ring[T any] struct {
	slots []slot[T] // a power of two
	start uint64    // the number of its first item
	next  atomic.Pointer[ring[T]]
	shift uint8                 // a part has 1<<shift slots
	read  *[parts]atomic.Uint64 // the slots read in each part, over all laps. A Run keeps this alive, and not the ring
}

type slot[T any] struct {
	seq   atomic.Uint64
	value T
}

func (r *ring[T]) slot(i uint64) *slot[T] { return &r.slots[(i-r.start)&uint64(len(r.slots)-1)] }

func (r *ring[T]) pushed(i uint64) bool { return r.slot(i).seq.Load() > i }

func (r *ring[T]) part(i uint64) *atomic.Uint64 { return &r.read[(i-r.start)>>(r.shift&63)%parts] }

// Push adds v at the end.
func (q *Queue[T]) Push(v T) {
	if q.tail == q.free {
		q.enterPart()
	}
	s := q.last.Load().slot(q.tail)
	s.value = v
	q.tail++
	s.seq.Store(q.tail)
}

// enterPart makes room for the next part's items, in this ring if that will do.
func (q *Queue[T]) enterPart() {
	if r := q.last.Load(); r != nil {
		size := uint64(len(r.slots))
		laps := (q.tail - r.start) / size
		wasteful := size > large && q.tail-q.head.Load() < size/8
		if r.part(q.tail).Load() == laps*(size/parts) && !wasteful {
			q.free += size / parts
			return
		}
	}
	q.renew()
}

// renew leaves the present ring to be drained, and goes on in one that suits the length.
func (q *Queue[T]) renew() *ring[T] {
	n := q.tail - q.head.Load()
	size := max(smallest, uint64(1)<<bits.Len64(n+n/2))
	r := &ring[T]{slots: make([]slot[T], size), start: q.tail, read: new([parts]atomic.Uint64)}
	r.shift = uint8(bits.TrailingZeros64(size / parts))
	q.free = q.tail + size/parts
	if before := q.last.Swap(r); before == nil {
		q.first.Store(r)
	} else {
		before.next.Store(r)
	}
	return r
}

// Trim lets go of the memory of an empty queue.
func (q *Queue[T]) Trim() {
	if r := q.last.Load(); r != nil && len(r.slots) > smallest && q.head.Load() == q.tail {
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

// A Run is one goroutine's pops in a row, whose slots it frees together. The zero value has none.
// One that is not ended costs the queue a new ring, and no more.
type Run struct {
	part *atomic.Uint64
	n    uint64
}

// End frees the slots, and makes r as new.
func (r *Run) End() {
	if r.n > 0 {
		r.part.Add(r.n)
		*r = Run{}
	}
}

func (r *Run) add(part *atomic.Uint64) {
	if part != r.part {
		r.End()
		r.part = part
	}
	r.n++
}

// Pop removes the oldest item, if there is one.
func (q *Queue[T]) Pop() (v T, ok bool) {
	var run Run
	v, ok = q.PopIn(&run)
	run.End()
	return v, ok
}

// PopIn is Pop as part of a run.
func (q *Queue[T]) PopIn(run *Run) (v T, ok bool) {
	for {
		r, s, i := q.front()
		if s == nil {
			return v, false
		}
		if q.head.CompareAndSwap(i, i+1) {
			v, s.value = s.value, v
			run.add(r.part(i))
			return v, true
		}
	}
}

// DeleteFunc removes the items for which del returns true, and returns how many
// they were. The others keep their order. Until it returns they may seem to be gone.
func (q *Queue[T]) DeleteFunc(del func(T) bool) int {
	r, s, i := q.front()
	for s != nil && !q.head.CompareAndSwap(i, q.tail) { // All at once, so that no Pop overtakes.
		r, s, i = q.front()
	}
	if s == nil {
		return 0
	}
	var run Run
	items := make([]T, q.tail-i)
	for k := range items {
		for next := r.next.Load(); next != nil && i >= next.start; next = r.next.Load() {
			r = next
		}
		s = r.slot(i)
		items[k], s.value = s.value, items[k]
		run.add(r.part(i))
		i++
	}
	run.End()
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

// Len is the number of items. It sees every Push that has returned, and takes logarithmic time.
func (q *Queue[T]) Len() int {
	r := q.last.Load()
	if r == nil {
		return 0
	}
	head := q.head.Load()
	end, step := max(head, r.start), uint64(1)
	for ; r.pushed(end + step - 1); step *= 2 {
		end += step
	}
	for step /= 2; step > 0; step /= 2 {
		if r.pushed(end + step - 1) {
			end += step
		}
	}
	return int(end - head)
}
