package vector

import (
	"math/bits"
	"slices"
	"testing"

	"github.com/stride-go/stride/par/internal/slice"
	"github.com/stride-go/stride/par/internal/testkit"
)

func TestNoPatternMakesManyPartitions(t *testing.T) {
	forSets(t, testPatterns[int32], testPatterns[int64])
}

func testPatterns[K Key](t *testing.T) {
	const n, log = 9 << 11, 15 // Nine is the number of keys in the smaller sample.
	for name, at := range map[string]func(i int) K{
		"rising":       func(i int) K { return K(i) },
		"falling":      func(i int) K { return K(-i) },
		"organ pipe":   func(i int) K { return K(min(i, n-i)) },
		"nine teeth":   func(i int) K { return K(i % (n / 9)) },
		"short teeth":  func(i int) K { return K(i % 64) },
		"equal":        func(int) K { return least[K]() },
		"one lesser":   func(i int) K { return ^least[K]() - K(slice.OneIf(i == n-1)) },
		"one greater":  func(i int) K { return K(slice.OneIf(i == 0)) },
		"each halving": func(i int) K { return K(bits.TrailingZeros(uint(i))) },
	} {
		s, read := testkit.Generate(n, at), 0
		for todo := [][]K{s}; len(todo) > 0; todo = todo[1:] {
			if len(todo[0]) <= mostRows*lanes[K]() {
				Sort(todo[0])
				continue
			}
			less, more := Split(todo[0], func(s []K, pivot K) int {
				read += len(s)
				return Partition(s, pivot)
			})
			todo = append(todo, less, more)
		}
		if read > n*log || !slices.IsSorted(s) {
			t.Errorf("%s: each key was read %d times, and sorted is %v", name, read/n, slices.IsSorted(s))
		}
	}
}

func TestSortEndsAtItsDepthLimit(t *testing.T) { forSets(t, testDepth[int32], testDepth[int64]) }

func testDepth[K Key](t *testing.T) {
	for depth := range 4 {
		r := testkit.Seeded(uint64(depth))
		s := testkit.Generate(5000, func(int) K { return K(r.Uint64()) })
		want := slices.Sorted(slices.Values(s))
		q := quicksort[K]{s: s, lanes: lanes[K]()}
		q.sort(0, len(s), depth)
		// Each partition draws a pivot.
		if partitioned := q.random != 0; partitioned != (depth > 0) || !slices.Equal(s, want) {
			t.Errorf("depth %d: partitioned is %v, and sorted %v", depth, partitioned, slices.Equal(s, want))
		}
	}
}
