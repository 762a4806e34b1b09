package par_test

import (
	"fmt"
	"runtime"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sourcegraph/conc/iter"

	"github.com/stride-go/stride/par"
)

var (
	sink      int64
	sliceSink []int64
)

//go:noinline
func sumLoop(s []int64) (total int64) {
	for _, x := range s {
		total += x
	}
	return total
}

func BenchmarkSum(b *testing.B) {
	bySize(b, []int{10, 100, 1000, 10_000, 50_000, 300_000, 1_000_000, 10_000_000}, func(b *testing.B, n int) {
		s := keys(n)
		compete(b,
			impl("par", func() { sink = par.Sum(s) }),
			impl("loop", func() { sink = sumLoop(s) }),
			impl("hand", func() {
				var total atomic.Int64
				byHand(n, func(_, lo, hi int) { total.Add(sumLoop(s[lo:hi])) })
				sink = total.Load()
			}),
			// conc has no reduction, so it maps over one part for each processor.
			impl("conc", func() {
				parts := slices.Collect(slices.Chunk(s, n/runtime.GOMAXPROCS(0)))
				sink = sumLoop(iter.Map(parts, func(part *[]int64) int64 { return sumLoop(*part) }))
			}),
			rayon.impl("sum", n, nil),
		)
	})
}

// The loops take their function as par does, and may not inline it.

//go:noinline
func mapLoop(out, s []int64, fn func(int64) int64) []int64 {
	for i, x := range s {
		out[i] = fn(x)
	}
	return out
}

//go:noinline
func filterLoop(s []int64, keep func(int64) bool) (out []int64) {
	for _, x := range s {
		if keep(x) {
			out = append(out, x)
		}
	}
	return out
}

//go:noinline
func indexLoop(s []int64, match func(int64) bool) int { return slices.IndexFunc(s, match) }

//go:noinline
func scanLoop(s []int64, op func(a, b int64) int64) {
	for i := 1; i < len(s); i++ {
		s[i] = op(s[i-1], s[i])
	}
}

//go:noinline
func forLoop(n int, body func(lo, hi int)) { body(0, n) }

func BenchmarkMap(b *testing.B) {
	bySize(b, []int{10, 100, 1000, 10_000, 100_000, 1_000_000, 10_000_000}, func(b *testing.B, n int) {
		s := keys(n)
		// Let the heap grow first, or its page faults would all fall on the first contestant.
		for range min(100_000_000/n, 10_000) / 2 {
			sliceSink = slices.Clone(s)
		}
		compete(b,
			impl("par", func() { sliceSink = par.Map(s, mix) }),
			impl("loop", func() { sliceSink = mapLoop(make([]int64, n), s, mix) }),
			impl("hand", func() {
				out := make([]int64, n)
				byHand(n, func(_, lo, hi int) { mapLoop(out[lo:hi], s[lo:hi], mix) })
				sliceSink = out
			}),
			impl("conc", func() { sliceSink = iter.Map(s, func(x *int64) int64 { return mix(*x) }) }),
			rayon.impl("map", n, nil),
		)
		sliceSink = nil
	})
}

// BenchmarkMapUneven has 40 items of about 1 ms side by side among 200,000 cheap ones.
func BenchmarkMapUneven(b *testing.B) {
	const n, first, costly = 200_000, 123_456, 40
	s, steps := generate(n, func(i int) int64 { return int64(i) }), int(stepsIn(time.Millisecond))
	fn := func(i int64) int64 {
		if first <= i && i < first+costly {
			return spin(steps)
		}
		return mix(i)
	}
	compete(b,
		impl("par", func() { sliceSink = par.Map(s, fn) }),
		impl("loop", func() { sliceSink = mapLoop(make([]int64, n), s, fn) }),
	)
}

// BenchmarkCheap gives each call the cheapest of functions, where its own cost shows most.
func BenchmarkCheap(b *testing.B) {
	add := func(a, b int64) int64 { return a + b }
	even := func(x int64) bool { return x%2 == 0 }
	never := func(x int64) bool { return x == 1 }
	bySize(b, []int{10, 100, 1000, 10_000, 100_000, 1_000_000}, func(b *testing.B, n int) {
		s := keys(n)
		pair := func(name string, ours, loop func()) {
			b.Run("call="+name, func(b *testing.B) { compete(b, impl("par", ours), impl("loop", loop)) })
		}
		work := slices.Clone(s)
		body := func(lo, hi int) {
			for i, x := range work[lo:hi] {
				work[lo+i] = 3*x + 1
			}
		}
		left, right := func() { body(0, n/2) }, func() { body(n/2, n) }
		pair("For", func() { par.For(n, body) }, func() { forLoop(n, body) })
		pair("Do", func() { par.Do(left, right) }, func() { left(); right() })
		pair("Filter", func() { sliceSink = par.Filter(s, even) }, func() { sliceSink = filterLoop(s, even) })
		pair("IndexFunc", func() { sink = int64(par.IndexFunc(s, never)) }, func() { sink = int64(indexLoop(s, never)) })
		pair("Reduce", func() { sink = par.Reduce(s, sumLoop, add) }, func() { sink = sumLoop(s) })
		pair("Scan", func() { par.Scan(work, add) }, func() { scanLoop(work, add) })
	})
}

//go:noinline
func spin(steps int) (x int64) {
	for i := range steps {
		x = mix(x + int64(i))
	}
	return x
}

func stepsIn(d time.Duration) float64 {
	const steps = 100_000
	best := time.Hour
	for range 10 {
		start := time.Now()
		sink = spin(steps)
		best = min(best, time.Since(start))
	}
	return steps * float64(d) / float64(best)
}

// BenchmarkFor shares a fixed amount of computation out unevenly among the items.
func BenchmarkFor(b *testing.B) {
	shapes := []struct {
		name  string
		n     int
		share func(i, n float64) float64
	}{
		{"even", 10_000, func(_, n float64) float64 { return 1 / n }},
		{"two-items", 2, func(_, n float64) float64 { return 1 / n }},
		{"half-in-first", 10_000, func(i, n float64) float64 { return max(1-i, 1/n) / 2 }},
		{"all-in-last-1%", 10_000, func(i, n float64) float64 { return min(max(i+1-0.99*n, 0), 1) * 100 / n }},
		{"rising", 10_000, func(i, n float64) float64 { return 2 * i / n / n }},
	}
	for _, total := range []time.Duration{5 * time.Millisecond, 50 * time.Millisecond} {
		for _, shape := range shapes {
			b.Run(fmt.Sprintf("work=%v/shape=%s", total, shape.name), func(b *testing.B) {
				n, all := shape.n, stepsIn(total)
				costs := generate(n, func(i int) int { return int(all * shape.share(float64(i), float64(n))) })
				steps, free, out := costs, make([]int, n), make([]int64, n)
				body := func(lo, hi int) {
					for i := lo; i < hi; i++ {
						out[i] = spin(steps[i])
					}
				}
				compete(b,
					impl("par", func() { par.For(n, body) }),
					impl("loop", func() { forLoop(n, body) }),
					// A short call makes par forget that this body was slow.
					prepared("par-first-call", 1, func() {
						steps = free
						par.For(n, body)
						par.For(n, body)
						steps = costs
					}, func() { par.For(n, body) }),
					impl("hand", func() { byHand(n, func(_, lo, hi int) { body(lo, hi) }) }),
					impl("conc", func() { iter.ForEachIdx(costs, func(i int, _ *int) { body(i, i+1) }) }),
				)
			})
		}
	}
}
