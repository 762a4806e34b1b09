package par

import (
	"math/bits"
	"runtime"
	"sync/atomic"

	"github.com/stride-go/stride/par/internal/share"
	"github.com/stride-go/stride/par/internal/slice"
)

// Reduce cuts s into consecutive parts, folds each, and merges the results of
// neighbours until one is left. merge must be associative and need not commute.
// It may change and return either argument.
//
// There are at most a few dozen parts for each processor, so fold can afford to
// allocate. No part is empty, except that Reduce returns fold(s) for an empty s.
// Where the cuts fall differs from call to call.
func Reduce[T, R any](s []T, fold func(part []T) R, merge func(left, right R) R) R {
	need(fold != nil, "fold in Reduce")
	need(merge != nil, "merge in Reduce")
	defer share.WrapPanic()
	procs := runtime.GOMAXPROCS(0)
	if len(s) < 2 || procs == 1 {
		return fold(s)
	}
	first := &reduceRun[T, R]{s: s, grid: newGrid(len(s), procs), fold: fold, merge: merge}
	at := share.SiteOf(fold, len(s))
	share.Run(first.grid.cells(), first, share.FewChunks, at)
	if first.next == nil {
		return first.result
	}
	var results []R
	for r := first; r != nil; r = r.next {
		if r.begun {
			results = append(results, r.result)
		}
	}
	for step := 1; step < len(results); step *= 2 {
		share.Each((len(results)+step-1)/(2*step), at.With(step), func(pair int) {
			i := 2 * step * pair
			results[i] = merge(results[i], results[i+step])
		})
	}
	return results[0]
}

// A grid is the places where Reduce may cut: even cells, of which the last is
// halved again and again, so that a costly end can still be shared.
type grid struct{ n, even, halvings int }

func newGrid(n, procs int) grid {
	const cellsPerProc, mostHalvings = 20, 6 // together, two dozen parts for each of two processors
	even := min(n, cellsPerProc*procs)
	return grid{n, even, min(mostHalvings, bits.Len(uint(n/even))-1)}
}

func (g grid) cells() int { return g.even + g.halvings }

// start is the index at which cell i begins, and n for i == cells().
func (g grid) start(i int) int {
	switch {
	case i < g.even:
		return slice.Cut(g.n, i, g.even)
	case i < g.cells():
		return g.n - (g.n/g.even)>>(i-g.even+1)
	}
	return g.n
}

type reduceRun[T, R any] struct {
	s      []T
	grid   grid
	fold   func([]T) R
	merge  func(R, R) R
	result R
	begun  bool // result is set; a run can be stolen whole before it begins
	next   *reduceRun[T, R]
}

func (r *reduceRun[T, R]) Fork(int) share.Task {
	r.next = &reduceRun[T, R]{s: r.s, grid: r.grid, fold: r.fold, merge: r.merge, next: r.next}
	return r.next
}

func (r *reduceRun[T, R]) Run(lo, hi int, _ *atomic.Bool) int {
	from, to := r.grid.start(lo), r.grid.start(hi)
	part := r.fold(r.s[from:to:to])
	if r.begun {
		part = r.merge(r.result, part)
	}
	r.result, r.begun = part, true
	return hi
}
