package par_test

import (
	"cmp"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"github.com/stride-go/stride/par"
)

// A sortInput is several different inputs of length n, end to end, so that the
// branch predictor cannot learn a short one.
type sortInput[E any] struct {
	n         int
	all, work []E
}

func newSortInput[E any](n int, at func(i, n int) E) sortInput[E] {
	all := generate(n*max(100_000/n, 1), func(i int) E { return at(i%n, n) })
	return sortInput[E]{n, all, slices.Clone(all)}
}

func (in sortInput[E]) impl(name string, sort func([]E)) contestant {
	return prepared(name, len(in.all)/in.n, func() { copy(in.work, in.all) }, func() {
		for part := range slices.Chunk(in.work, in.n) {
			sort(part)
		}
	})
}

var random = rand.New(rand.NewPCG(1, 2))

func randomKey(_, _ int) int64 { return int64(random.Uint64()) }

// sortByHand sorts two halves side by side and merges them.
func sortByHand(s []int64) {
	a, b := slices.Clone(s[:len(s)/2]), s[len(s)/2:]
	halves := [][]int64{a, b}
	byHand(2, func(_, lo, hi int) {
		for _, half := range halves[lo:hi] {
			slices.Sort(half)
		}
	})
	for i := 0; len(a) > 0; i++ {
		if len(b) > 0 && b[0] < a[0] {
			s[i], b = b[0], b[1:]
		} else {
			s[i], a = a[0], a[1:]
		}
	}
}

func BenchmarkSort(b *testing.B) {
	bySize(b, []int{10, 100, 1000, 10_000, 100_000, 1_000_000, 10_000_000}, func(b *testing.B, n int) {
		in := newSortInput(n, randomKey)
		all := []contestant{in.impl("par", par.Sort), in.impl("slices", slices.Sort), rayon.impl("sort", n, nil)}
		if runtime.GOMAXPROCS(0) > 1 {
			all = append(all, in.impl("hand", sortByHand))
		}
		compete(b, all...)
	})
}

func BenchmarkSortFunc(b *testing.B) {
	bySize(b, []int{10, 100, 1000, 10_000, 100_000, 1_000_000}, func(b *testing.B, n int) {
		in := newSortInput(n, randomKey)
		compete(b,
			in.impl("par", func(s []int64) { par.SortFunc(s, cmp.Compare) }),
			in.impl("slices", func(s []int64) { slices.SortFunc(s, cmp.Compare) }),
			rayon.impl("sortfunc", n, nil),
		)
	})
}

var shapeSizes = []int{2000, 300_000}

// oneIn returns a random key below n once in every so many, and otherwise usual.
func oneIn(every, usual, n int) int64 {
	if random.IntN(every) == 0 {
		return random.Int64N(int64(n))
	}
	return int64(usual)
}

var shapes = []struct {
	name     string
	withFunc bool // also run through the sorts that take a comparison
	at       func(i, n int) int64
}{
	{"random", true, randomKey},
	{"sorted", true, func(i, _ int) int64 { return int64(i) }},
	{"reversed", true, func(i, _ int) int64 { return int64(-i) }},
	{"few-strays", true, func(i, n int) int64 { return oneIn(n/5, i, n) }},
	{"1%-strays", false, func(i, n int) int64 { return oneIn(100, i, n) }},
	{"jittered", false, func(i, _ int) int64 { return int64(i + random.IntN(4)) }},
	{"rotated", false, func(i, n int) int64 { return int64((i + n/2) % n) }},
	{"organ-pipe", false, func(i, n int) int64 { return int64(min(i, n-i)) }},
	{"equal", false, func(_, _ int) int64 { return 7 }},
	{"99%-equal", false, func(_, n int) int64 { return oneIn(100, n/2, n) }},
	{"2-values", true, func(_, _ int) int64 { return mix(random.Int64N(2)) }},
	{"8-in-turn", false, func(i, _ int) int64 { return mix(int64(i % 8)) }},
	{"100-values", false, func(_, _ int) int64 { return mix(random.Int64N(100)) }},
	{"skewed", false, func(_, _ int) int64 { return random.Int64() >> random.IntN(63) }},
	{"narrow-with-outliers", false, func(i, _ int) int64 { return random.Int64() >> (44 * min(1, i%1000)) }},
}

func sortKeys[E cmp.Ordered](b *testing.B, name string, at func(i, n int) E) {
	b.Run("keys="+name, func(b *testing.B) {
		bySize(b, shapeSizes, func(b *testing.B, n int) {
			in := newSortInput(n, at)
			compete(b,
				in.impl("par", par.Sort),
				in.impl("slices", slices.Sort),
			)
		})
	})
}

func BenchmarkSortKeys(b *testing.B) {
	for _, shape := range shapes[1:] {
		sortKeys(b, shape.name, shape.at)
	}
	sortKeys(b, "uint8", func(_, _ int) uint8 { return uint8(random.Uint32()) })
	sortKeys(b, "int32", func(_, _ int) int32 { return random.Int32() })
	sortKeys(b, "float64", func(_, _ int) float64 { return random.NormFloat64() })
	sortKeys(b, "float64-sorted", func(i, _ int) float64 { return math.Sqrt(float64(i)) })
}

func BenchmarkSortFuncKeys(b *testing.B) {
	for _, shape := range shapes {
		if !shape.withFunc {
			continue
		}
		b.Run("keys="+shape.name, func(b *testing.B) {
			bySize(b, shapeSizes, func(b *testing.B, n int) {
				in := newSortInput(n, shape.at)
				if shape.name != "random" { // which is BenchmarkSortFunc
					b.Run("call=SortFunc", func(b *testing.B) {
						compete(b,
							in.impl("par", func(s []int64) { par.SortFunc(s, cmp.Compare) }),
							in.impl("slices", func(s []int64) { slices.SortFunc(s, cmp.Compare) }),
						)
					})
				}
				b.Run("call=SortStableFunc", func(b *testing.B) {
					compete(b,
						in.impl("par", func(s []int64) { par.SortStableFunc(s, cmp.Compare) }),
						in.impl("slices", func(s []int64) { slices.SortStableFunc(s, cmp.Compare) }),
					)
				})
			})
		})
	}
}
