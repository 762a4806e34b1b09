package par

import (
	"sort"
	"sync/atomic"

	"github.com/stride-go/stride/par/internal/share"
)

// Scan replaces each element of s with op applied over the elements up to and
// including it: with addition, a running total. op must be associative and need
// not commute. It must not change its arguments.
//
// Elements that a helper takes cost two calls of op, so Scan gains less from
// more processors than a loop does. After a panic, s holds partial results.
func Scan[S ~[]E, E any](s S, op func(a, b E) E) {
	need(op != nil, "op in Scan")
	first := &scanRun[E]{s: s, op: op}
	at := share.SiteOf(op, len(s))
	share.Run(len(s), first, share.Balanced, at)
	if first.next != nil {
		carryOver(first, at.With(1))
	}
}

// A scanRun scans its own elements as if nothing came before them.
type scanRun[E any] struct {
	s    []E
	op   func(a, b E) E
	lo   int
	next *scanRun[E]
}

func (r *scanRun[E]) Fork(lo int) share.Task {
	r.next = &scanRun[E]{s: r.s, op: r.op, lo: lo, next: r.next}
	return r.next
}

func (r *scanRun[E]) Run(lo, hi int, yield *atomic.Bool) int {
	lo = max(lo, r.lo+1)
	s, op, total := r.s[lo:hi], r.op, r.s[lo-1]
	for i := 1; i < len(s); i += 2 {
		total = op(total, s[i-1])
		s[i-1] = total
		total = op(total, s[i])
		s[i] = total
		if yield.Load() {
			return lo + i + 1
		}
	}
	if len(s)%2 == 1 {
		s[len(s)-1] = op(total, s[len(s)-1])
	}
	return hi
}

// carryOver adds to each run the total of those before it.
func carryOver[E any](first *scanRun[E], at share.Site) {
	defer share.WrapPanic()
	s, op := first.s, first.op
	var ends []int // of the runs that are not empty
	for r := first; r.next != nil; r = r.next {
		if r.next.lo > r.lo {
			ends = append(ends, r.next.lo)
		}
	}
	ends = append(ends, len(s))
	// The last element of each run is finished first, and is the next run's carry.
	for k := 1; k < len(ends); k++ {
		s[ends[k]-1] = op(s[ends[k-1]-1], s[ends[k]-1])
	}
	share.For(len(s)-ends[0], at, func(lo, hi int) {
		lo, hi = lo+ends[0], hi+ends[0]
		for k := sort.SearchInts(ends, lo+1); lo < hi; lo, k = ends[k], k+1 {
			carry, part := s[ends[k-1]-1], s[lo:min(hi, ends[k]-1)]
			for i := range part {
				part[i] = op(carry, part[i])
			}
		}
	})
}
