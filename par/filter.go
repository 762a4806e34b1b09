package par

import (
	"math/bits"
	"sync/atomic"

	"github.com/stride-go/stride/par/internal/share"
	"github.com/stride-go/stride/par/internal/slice"
)

// Filter returns a new slice of the elements that keep accepts, in their order
// in s. It calls keep once for each element, and leaves s as it is.
func Filter[S ~[]E, E any](s S, keep func(E) bool) S {
	need(keep != nil, "keep in Filter")
	first := newFilterRun(s, keep)
	at := share.SiteOf(keep, len(s))
	share.Run(len(s), first, share.Balanced, at)
	if first.next == nil {
		out := make(S, first.kept())
		first.copyKept(out)
		return out
	}
	var runs []*filterRun[E]
	var offsets []int
	total := 0
	for r := first; r != nil; r = r.next {
		runs, offsets = append(runs, r), append(offsets, total)
		total += r.kept()
	}
	out := make(S, total)
	share.Each(len(runs), at.With(1), func(i int) { runs[i].copyKept(out[offsets[i]:]) })
	return out
}

// A filterRun notes its verdicts as bits, so that the result is allocated once,
// at its exact size.
type filterRun[E any] struct {
	s     []E // from the run's first element on
	lo    int // where that is in the input
	keep  func(E) bool
	marks []uint64 // bit i is keep(s[i])
	next  *filterRun[E]
	small [2]uint64 // backs marks at first
}

func newFilterRun[E any](s []E, keep func(E) bool) *filterRun[E] {
	r := &filterRun[E]{s: s, keep: keep}
	r.marks = r.small[:0]
	return r
}

func (r *filterRun[E]) Fork(lo int) share.Task {
	next := newFilterRun(r.s[lo-r.lo:], r.keep)
	next.lo, next.next, r.next = lo, r.next, next
	return next
}

func (r *filterRun[E]) Run(lo, hi int, yield *atomic.Bool) int {
	for lo, hi = lo-r.lo, hi-r.lo; ; {
		if lo%64 == 0 {
			r.marks = append(r.marks, 0)
		}
		word, n := verdicts(r.s[lo:lo+min(hi-lo, 64-lo%64)], r.keep, yield)
		r.marks[lo/64] |= bits.Reverse64(word) >> (64 - n) << (lo % 64)
		lo += n
		if lo == hi || yield.Load() {
			return r.lo + lo
		}
	}
}

// verdicts has a bit for each of the first n elements of s, highest first, that
// is set if keep accepts it. s has 1 to 64 elements.
func verdicts[E any](s []E, keep func(E) bool, yield *atomic.Bool) (word uint64, n int) {
	for i := range s {
		yes := keep(s[i])
		word = word*2 + uint64(slice.OneIf(yes))
		if yield.Load() {
			return word, i + 1
		}
	}
	return word, len(s)
}

func (r *filterRun[E]) kept() (n int) {
	for _, word := range r.marks {
		n += bits.OnesCount64(word)
	}
	return n
}

func (r *filterRun[E]) copyKept(out []E) {
	n := 0
	for i, word := range r.marks {
		s := r.s[i*64:]
		if word == 1<<64-1 {
			n += copy(out[n:], s[:64])
			continue
		}
		for ; word != 0; word &= word - 1 {
			out[n] = s[bits.TrailingZeros64(word)]
			n++
		}
	}
}
