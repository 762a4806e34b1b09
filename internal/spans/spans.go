// Package spans hands out the numbers below some n, each once and about in order.
//
// One counter would do, but with quick tasks the workers would spend their time
// passing its cache line around. So they claim spans. Anyone may take from any
// span, and so no item waits behind a slow one.
package spans

import "sync/atomic"

// A Range is the numbers below N.
type Range struct {
	N     int
	next  atomic.Int64
	spans atomic.Pointer[Span] // a list, with one for each worker that has met quick tasks
}

// A Span is the numbers from next up to end. Both only rise, and a refill raises
// next first. So a taker whose swap of next succeeds had read an end that is
// either current or too low.
type Span struct {
	next, end atomic.Int64
	older     *Span
	_         [104]byte // keeps spans out of each other's cache lines
}

// Take returns the next number, unless s is empty or nil.
func (s *Span) Take() (int, bool) {
	for s != nil {
		i := s.next.Load()
		if i >= s.end.Load() {
			break
		}
		if s.next.CompareAndSwap(i, i+1) {
			return int(i), true
		}
	}
	return 0, false
}

// Claim returns a number for a worker whose own span is empty or nil, and
// that span, which it has filled so that the worker has up to most in all.
func (x *Range) Claim(own *Span, most int) (int, *Span, bool) {
	for {
		lo := x.next.Load()
		left := int64(x.N) - lo
		if left == 0 {
			break
		}
		// Leave some for the others, lest they all take from one span.
		size := max(1, min(int64(most), left/8))
		if !x.next.CompareAndSwap(lo, lo+size) {
			continue
		}
		if size > 1 {
			if own == nil {
				own = x.newSpan()
			}
			own.next.Store(lo + 1)
			own.end.Store(lo + size)
		}
		return int(lo), own, true
	}
	for s := x.spans.Load(); s != nil; s = s.older {
		if i, ok := s.Take(); ok {
			return i, own, true
		}
	}
	return 0, own, false
}

func (x *Range) newSpan() *Span {
	s := &Span{older: x.spans.Load()}
	for !x.spans.CompareAndSwap(s.older, s) {
		s.older = x.spans.Load()
	}
	return s
}

// Left is the number not yet taken. It misses a span that is being filled, but
// the worker that fills it looks for work afterwards.
func (x *Range) Left() int {
	left := int64(x.N) - x.next.Load()
	for s := x.spans.Load(); s != nil; s = s.older {
		left += max(0, s.end.Load()-s.next.Load())
	}
	return int(left)
}
