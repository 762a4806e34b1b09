package par

import "sync/atomic"

// For calls body with disjoint, non-empty ranges that together cover [0, n).
// Like a loop, it does nothing if n is zero or negative.
//
// A long loop is cut into many short ranges, larger if body has a cost per call.
// Work that needs a costly setup for each range belongs in [Reduce]. A range is
// never split once body has it, so a few costly items in the midst of many cheap
// ones may fall to one processor the first time that body runs. [Map] shares them.
func For(n int, body func(lo, hi int)) {
	need(body != nil, "body in For")
	share(n, rangeTask(body), balanced, siteOf(body, n))
}

type rangeTask func(lo, hi int)

func (t rangeTask) run(lo, hi int, _ *atomic.Bool) int { t(lo, hi); return hi }
func (t rangeTask) fork(int) task                      { return t }

// each calls body for every index in [0, n).
func each(n int, st style, at site, body func(i int)) { share(n, indexTask(body), st, at) }

// spread is each for work that is known to be worth helpers.
func spread(n int, body func(i int)) { each(n, heavy, 0, body) }

type indexTask func(i int)

func (t indexTask) fork(int) task { return t }

func (t indexTask) run(lo, hi int, yield *atomic.Bool) int {
	for i := lo; i < hi; i++ {
		if t(i); yield.Load() {
			return i + 1
		}
	}
	return hi
}

// Do calls each function once, side by side if they take long enough.
func Do(fns ...func()) {
	for _, fn := range fns {
		need(fn != nil, "function in Do")
	}
	if len(fns) > 0 {
		each(len(fns), balanced, siteOf(fns[0], len(fns)), func(i int) { fns[i]() })
	}
}

// Map returns a new slice that holds fn(s[i]) at each index i.
func Map[T, R any](s []T, fn func(T) R) []R {
	need(fn != nil, "fn in Map")
	return mapInto(make([]R, len(s)), s, fn)
}

func mapInto[T, R any](out []R, s []T, fn func(T) R) []R {
	share(len(s), &mapTask[T, R]{s, out, fn}, balanced, siteOf(fn, len(s)))
	return out
}

type mapTask[T, R any] struct {
	in  []T
	out []R
	fn  func(T) R
}

func (t *mapTask[T, R]) fork(int) task { return t }

func (t *mapTask[T, R]) run(lo, hi int, yield *atomic.Bool) int {
	in, fn := t.in[lo:hi], t.fn
	out := t.out[lo:][:len(in)]
	for i := 1; i < len(in); i += 2 {
		out[i-1] = fn(in[i-1])
		if out[i] = fn(in[i]); yield.Load() {
			return lo + i + 1
		}
	}
	if len(in)%2 == 1 {
		out[len(in)-1] = fn(in[len(in)-1])
	}
	return hi
}
