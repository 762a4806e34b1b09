package share

import "sync/atomic"

// For calls body with ranges that cover [0, n).
func For(n int, at Site, body func(lo, hi int)) { Run(n, rangeTask(body), Balanced, at) }

type rangeTask func(lo, hi int)

func (t rangeTask) Run(lo, hi int, _ *atomic.Bool) int { t(lo, hi); return hi }
func (t rangeTask) Fork(int) Task                      { return t }

// Each calls body for every index in [0, n).
func Each(n int, at Site, body func(i int)) { Run(n, IndexTask(body), Balanced, at) }

// Spread is Each for work that is known to be worth helpers.
func Spread(n int, body func(i int)) { Run(n, IndexTask(body), Heavy, 0) }

// An IndexTask is a Task that is called with each index.
type IndexTask func(i int)

func (t IndexTask) Fork(int) Task { return t }

func (t IndexTask) Run(lo, hi int, yield *atomic.Bool) int {
	for i := lo; i < hi; i++ {
		t(i)
		if yield.Load() {
			return i + 1
		}
	}
	return hi
}

// MapInto sets out[i] to fn(s[i]), and returns out.
func MapInto[T, R any](out []R, s []T, fn func(T) R) []R {
	Run(len(s), &mapTask[T, R]{s, out, fn}, Balanced, SiteOf(fn, len(s)))
	return out
}

type mapTask[T, R any] struct {
	in  []T
	out []R
	fn  func(T) R
}

func (t *mapTask[T, R]) Fork(int) Task { return t }

func (t *mapTask[T, R]) Run(lo, hi int, yield *atomic.Bool) int {
	in, fn := t.in[lo:hi], t.fn
	out := t.out[lo:][:len(in)]
	for i := 1; i < len(in); i += 2 {
		out[i-1] = fn(in[i-1])
		out[i] = fn(in[i])
		if yield.Load() {
			return lo + i + 1
		}
	}
	if len(in)%2 == 1 {
		out[len(in)-1] = fn(in[len(in)-1])
	}
	return hi
}
