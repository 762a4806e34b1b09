package sorts

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stride-go/stride/internal/catch"
	"github.com/stride-go/stride/par/internal/testkit"
)

// A sorter sorts indices. Those that name their number of leaves take the
// parallel paths however short and quick the work is.
type sorter struct {
	name   string
	stable bool
	sort   func(s []int, cmp func(a, b int) int)
}

func sorters(leavesLog int) []sorter {
	leaf := func(cmp func(a, b int) int) func([]int) { return func(s []int) { slices.SortFunc(s, cmp) } }
	merge := func(s []int, cmp func(a, b int) int, leaf func([]int)) {
		leaves := 1 << leavesLog
		for leaves > len(s) {
			leaves /= 2
		}
		m := mergeSort[int]{s: s, cmp: cmp, leaf: leaf}
		m.sort(leaves, 1)
	}
	return []sorter{
		{"SortFunc", false, Func[int]},
		{"SortStableFunc", true, StableFunc[int]},
		{"stable merge", true, func(s []int, cmp func(a, b int) int) { merge(s, cmp, nil) }},
		{"unstable merge", false, func(s []int, cmp func(a, b int) int) { merge(s, cmp, leaf(cmp)) }},
		{"quick", false, func(s []int, cmp func(a, b int) int) {
			q := quickSort[int]{cmp: cmp, leaf: leaf(cmp), leafLen: max(len(s)>>leavesLog, minLeaf)}
			q.sort(s)
		}},
	}
}

func isPermutation(s []int) bool {
	seen := make([]bool, len(s))
	for _, i := range s {
		seen[i] = true
	}
	return !slices.Contains(seen, false)
}

func (so sorter) check(t testing.TB, name string, keys []int64) {
	byKey := func(a, b int) int { return cmp.Compare(keys[a], keys[b]) * math.MaxInt }
	want := byKey
	if so.stable {
		want = func(a, b int) int { return cmp.Or(byKey(a, b), a-b) }
	}
	s := testkit.Indices(len(keys))
	so.sort(s, byKey)
	if sorted, same := slices.IsSortedFunc(s, want), isPermutation(s); !sorted || !same {
		t.Fatalf("%s, %s, %d elements: sorted is %v, and the same elements %v", so.name, name, len(s), sorted, same)
	}
}

func TestComparisonSortsOrderEveryShape(t *testing.T) {
	for i, sh := range shapes {
		testkit.SetProcs(t, []int{2, 64, 3}[i%3])
		for _, so := range sorters(0)[:2] {
			so.check(t, sh.name, sh.keys(20_011, 1))
		}
	}
}

func TestComparisonSortsOrderAnyLengthInAnyNumberOfLeaves(t *testing.T) {
	testkit.ForSeeds(t, func(t *testing.T, r *rand.Rand) {
		testkit.SetProcs(t, 1+r.IntN(8))
		sh := testkit.Pick(r, shapes...)
		keys := sh.keys(r.IntN(testkit.Pick(r, 4, 70, 2000)), r.Uint64())
		for _, so := range sorters(r.IntN(7)) {
			so.check(t, sh.name, keys)
		}
	})
}

func TestABadComparisonLosesNoElement(t *testing.T) {
	const n = 3001
	var count atomic.Int32
	panicAt := func(k int32) func(a, b int) int {
		return func(a, b int) int {
			if count.Add(1) == k {
				testkit.BreakDown()
			}
			return a - b
		}
	}
	testkit.AtProcs(t, func(t *testing.T) {
		for name, bad := range map[string]func(a, b int) int{
			"random":       func(int, int) int { return rand.IntN(3) - 1 },
			"always less":  func(int, int) int { return -1 },
			"always more":  func(int, int) int { return 1 },
			"circular":     func(a, b int) int { return (a-b+3*n+1)%3 - 1 },
			"panics early": panicAt(n / 2),
			"panics late":  panicAt(9 * n),
		} {
			for _, so := range sorters(4) {
				count.Store(0)
				s := testkit.Seeded(5).Perm(n)
				v, _ := testkit.Outcome(func() { so.sort(s, bad) })
				if p, _ := v.(*catch.PanicError); (v != nil) != (count.Load() > 0) || v != nil && p.Value != testkit.ErrBroken || !isPermutation(s) {
					t.Errorf("%s, %s: panic %v, and the same elements %v", so.name, name, v, isPermutation(s))
				}
			}
		}
	})
}

// FuzzSortFunc sorts the input's bytes, and then takes them for a comparison's answers.
func FuzzSortFunc(f *testing.F) {
	f.Add([]byte{3, 1, 2}, uint8(99), uint8(3))
	f.Add(testkit.RandomBytes(1, 200), uint8(2), uint8(5))
	f.Fuzz(func(t *testing.T, raw []byte, repeats, leavesLog uint8) {
		raw = slices.Repeat(raw[:min(len(raw), 256)], int(repeats%32)+1)
		for _, so := range sorters(int(leavesLog % 7)) {
			so.check(t, "bytes", testkit.Generate(len(raw), func(i int) int64 { return int64(raw[i]) }))
			s := testkit.Indices(len(raw))
			so.sort(s, func(a, b int) int { return int(raw[(3*a+b)%len(raw)]%3) - 1 })
			if !isPermutation(s) {
				t.Fatalf("%s lost an element", so.name)
			}
		}
	})
}

// The comparison decides each element's value as late as it can, and always so
// that a pivot comes out lowest. That makes a plain quicksort quadratic.
func TestAnAdversaryGetsNLogNComparisons(t *testing.T) {
	testkit.SetProcs(t, 4)
	const n, undecided = 1 << 13, math.MaxInt32
	for _, so := range sorters(9) {
		var mu sync.Mutex
		values := slices.Repeat([]int{undecided}, n)
		next, candidate, count := 0, 0, 0
		so.sort(testkit.Seeded(6).Perm(n), func(a, b int) int {
			mu.Lock()
			defer mu.Unlock()
			count++
			if values[a] == undecided && values[b] == undecided {
				if a == candidate {
					values[a] = next
				} else {
					values[b] = next
				}
				next++
			}
			if values[a] == undecided {
				candidate = a
			} else if values[b] == undecided {
				candidate = b
			}
			return values[a] - values[b]
		})
		if count > 6*n*13 {
			t.Errorf("%s made %d comparisons", so.name, count)
		}
	}
}
