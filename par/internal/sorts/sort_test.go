package sorts

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unsafe"

	"github.com/stride-go/stride/par/internal/share"
	"github.com/stride-go/stride/par/internal/slice"
	"github.com/stride-go/stride/par/internal/testkit"
	"github.com/stride-go/stride/par/internal/vector"
)

// A shape gives the key at index i of n.
type shape struct {
	name string
	at   func(r *rand.Rand, i, n int) int64
}

func sometimes(r *rand.Rand, oneIn int, rare, usual int64) int64 {
	if r.IntN(oneIn) == 0 {
		return rare
	}
	return usual
}

var shapes = []shape{
	{"random", func(r *rand.Rand, _, _ int) int64 { return int64(r.Uint64()) }},
	{"sorted", func(_ *rand.Rand, i, _ int) int64 { return int64(i - 99) }},
	{"reversed", func(_ *rand.Rand, i, _ int) int64 { return int64(99 - i) }},
	{"reversed pairs", func(_ *rand.Rand, i, _ int) int64 { return int64(-i / 2) }},
	{"rotated", func(_ *rand.Rand, i, n int) int64 { return int64((i + n/3) % n) }},
	{"two runs", func(_ *rand.Rand, i, n int) int64 { return int64(i % (n/2 + 1)) }},
	{"organ pipe", func(_ *rand.Rand, i, n int) int64 { return int64(min(i, n-i)) }},
	{"jittered", func(r *rand.Rand, i, _ int) int64 { return int64(i + r.IntN(9)) }},
	{"a few strays", func(r *rand.Rand, i, n int) int64 { return sometimes(r, n/3+1, r.Int64N(int64(n)), int64(i)) }},
	{"many strays", func(r *rand.Rand, i, n int) int64 { return sometimes(r, 40, r.Int64N(int64(n)), int64(i)) }},
	{"equal", func(*rand.Rand, int, int) int64 { return 7 }},
	{"mostly zero", func(r *rand.Rand, _, _ int) int64 { return sometimes(r, 50, int64(r.Uint64()), 0) }},
	{"half one key", func(r *rand.Rand, _, _ int) int64 { return sometimes(r, 2, int64(r.Uint64()), 12345) }},
	{"extremes", func(r *rand.Rand, _, _ int) int64 { return math.MaxInt64 - 1 + r.Int64N(4) }},
	{"30 keys", func(r *rand.Rand, _, _ int) int64 { return r.Int64N(30) * 0x123456789abcdef }},
	{"narrow", func(r *rand.Rand, _, _ int) int64 { return r.Int64N(2000) - 1000 }},
	{"narrow at the top", func(r *rand.Rand, _, _ int) int64 { return math.MaxInt64 - sometimes(r, 999, -1, r.Int64N(300)) }},
	{"narrow with tails", func(r *rand.Rand, _, _ int) int64 { return sometimes(r, 60, r.Int64N(8000)-4000, r.Int64N(200)) }},
	{"narrow at the bottom", func(r *rand.Rand, _, _ int) int64 { return math.MinInt64 + sometimes(r, 999, -1, r.Int64N(300)) }},
	{"narrow with outliers", func(r *rand.Rand, _, _ int) int64 { return sometimes(r, 999, r.Int64(), r.Int64N(1<<20)) }},
	{"skewed", func(r *rand.Rand, _, _ int) int64 { return int64(r.Uint64()) >> r.IntN(64) }},
}

func (sh shape) keys(n int, seed uint64) []int64 {
	r := testkit.Seeded(seed)
	return testkit.Generate(n, func(i int) int64 { return sh.at(r, i, n) })
}

// mixedKeys is up to three shapes, end to end.
func mixedKeys(r *rand.Rand) (keys []int64) {
	for range 1 + r.IntN(3) {
		keys = append(keys, testkit.Pick(r, shapes...).keys(r.IntN(testkit.Pick(r, 40, 4000)), r.Uint64())...)
	}
	return keys
}

// sets are the sets of instructions under test: all that the processor has.
var sets = vector.Sets()

// chooseSet leaves one of them until the test ends. A fuzzer tries the others by itself.
func chooseSet(t *testing.T, choice int) {
	all := sets
	sets = []vector.Set{all[choice%len(all)]}
	t.Cleanup(func() { sets = all })
}

func withEachSet(check func(vector.Set)) {
	defer func(best vector.Set) { vector.Active = best }(vector.Active)
	for _, set := range sets {
		vector.Active = set
		check(set)
	}
}

func checkSort[E slice.Number](t testing.TB, name string, input []E) {
	before := testkit.Fingerprint(input)
	withEachSet(func(set vector.Set) {
		s := slices.Clone(input)
		Sort(s)
		if sorted, same := slices.IsSorted(s), testkit.Fingerprint(s) == before; !sorted || !same {
			t.Fatalf("%v, %s, %T, %d elements: sorted is %v, and the same elements %v", set, name, s, len(s), sorted, same)
		}
	})
}

// sortAs sorts keys by value as E, and then their bits as E.
func sortAs[E slice.Number](t testing.TB, name string, keys []int64) {
	checkSort(t, name, testkit.Generate(len(keys), func(i int) E { return E(keys[i]) }))
	if slice.IsFloat[E]() {
		checkSort(t, name, testkit.Generate(len(keys), func(i int) E { return *(*E)(unsafe.Pointer(&keys[i])) }))
	}
}

func sortAsStrings(t testing.TB, name string, keys []int64) {
	type word string
	checkSortOfStrings(t, name, testkit.Generate(len(keys), func(i int) word { return word(strconv.FormatInt(keys[i]+1e9, 36)) }))
}

func checkSortOfStrings[S ~string](t testing.TB, name string, input []S) {
	want := slices.Sorted(slices.Values(input))
	withEachSet(func(set vector.Set) {
		got := slices.Clone(input)
		Sort(got)
		if !slices.Equal(got, want) {
			t.Fatalf("%v, %s, %d strings: not the order of slices.Sort", set, name, len(got))
		}
	})
}

type (
	level   int16
	celsius float32
)

var sortsByType = []func(testing.TB, string, []int64){
	sortAs[int64], sortAs[float64], sortAs[uint64], sortAs[celsius], sortAs[int32], sortAs[level], sortAs[uint8],
	sortAs[int], sortAs[int8], sortAs[uint], sortAs[uint16], sortAs[uint32], sortAs[uintptr], sortAsStrings,
}

func TestSortOrdersEveryTypeAndShape(t *testing.T) {
	for _, sh := range shapes {
		for _, n := range []int{0, 1, maxTiny + 1, minTagged, minRadixSort - 1, minRadixSort, minCounted + 1} {
			for _, check := range sortsByType {
				check(t, sh.name, sh.keys(n, 1))
			}
		}
	}
}

func TestSortCountsNarrowKeysOfEveryType(t *testing.T) {
	for _, sh := range shapes {
		if strings.HasPrefix(sh.name, "narrow") {
			for _, check := range sortsByType {
				check(t, sh.name, sh.keys(minNarrow, 1))
			}
		}
	}
}

func TestSortOrdersLongSlices(t *testing.T) {
	for i, sh := range shapes {
		testkit.SetProcs(t, []int{2, 64, 1, 3}[i%4])
		keys := sh.keys(share.PassBlock*share.PassBlocks+1001, 2)
		sortsByType[0](t, sh.name, keys)
		sortsByType[1+i%6](t, sh.name, keys)
	}
}

func TestSortOrdersAnyMixOfShapes(t *testing.T) {
	testkit.ForSeeds(t, func(t *testing.T, r *rand.Rand) { testkit.Pick(r, sortsByType...)(t, "mixed", mixedKeys(r)) })
}

func TestSortPutsNaNsFirstAndKeepsTheirBits(t *testing.T) {
	odd := []uint64{0, 1 << 63, 1, 0x7ff << 52, 0xfff << 52, 0x7ff<<52 + 1, 0xfff<<52 + 1, math.MaxInt64, math.MaxUint64}
	odd32 := []uint32{0, 1 << 31, 1, 0xff << 23, 0x1ff << 23, 0xff<<23 + 1, 0x1ff<<23 + 1, math.MaxInt32, math.MaxUint32}
	r := testkit.Seeded(3)
	for _, oneIn := range []int{1, 10, 100, 3000} {
		for _, slope := range []int{1, -1, 0} {
			doubles := testkit.Generate(5000, func(i int) float64 { return float64(slope*i) + r.NormFloat64()/9 })
			singles := testkit.Generate(5000, func(i int) float32 { return float32(doubles[i]) })
			for i := range doubles {
				if k := r.IntN(len(odd)); r.IntN(oneIn) == 0 {
					doubles[i], singles[i] = math.Float64frombits(odd[k]), math.Float32frombits(odd32[k])
				}
			}
			checkSort(t, "odd values", doubles)
			checkSort(t, "odd values", singles)
		}
	}
}

// overlaid lays a fuzzer's input over n keys, so that a short input reaches the long paths.
func (sh shape) overlaid(raw []byte, n int) []int64 {
	keys := sh.keys(n, uint64(n))
	for _, x := range testkit.Elements[int64](raw, 0) {
		keys[uint64(x)*golden>>32%uint64(n)] = x
	}
	return keys
}

func FuzzSort(f *testing.F) {
	f.Add([]byte("a stray or two..."), uint32(700), uint8(1), uint8(1))
	f.Add(testkit.RandomBytes(1, 400), uint32(minPaged), uint8(17), uint8(0))
	f.Fuzz(func(t *testing.T, raw []byte, n uint32, shape, kind uint8) {
		sh := shapes[int(shape)%len(shapes)]
		chooseSet(t, len(raw))
		length := n % 150_000 >> (n % 8) // mostly short, which is quick
		sortsByType[int(kind)%len(sortsByType)](t, sh.name, sh.overlaid(raw, int(length)+1))
	})
}

func TestKernelsSortInPlace(t *testing.T) {
	if !hasKernels[int64]() {
		t.Skip("no kernels in this processor or build")
	}
	testkit.SetProcs(t, 2)
	const n = 400_000
	s := shapes[0].keys(n, 4)
	if copies := testkit.Allocated(func() { Sort(s) }) / (8 * n); copies > 0.05 {
		t.Errorf("allocated %.2f copies", copies)
	}
}

func TestSortsAllocateAboutOneCopy(t *testing.T) {
	testkit.SetProcs(t, 2)
	const n = 400_000
	for _, c := range []struct {
		shape  string
		sort   func([]int64)
		copies float64
	}{
		{"random", Sort[int64], 1.2},
		{"skewed", Sort[int64], 1.3},
		{"many strays", Sort[int64], 0.3},
		{"30 keys", func(s []int64) { Func(s, cmp.Compare) }, 0.1},
		{"jittered", func(s []int64) { StableFunc(s, cmp.Compare) }, 1.1},
	} {
		withEachSet(func(set vector.Set) {
			s := shapes[slices.IndexFunc(shapes, func(sh shape) bool { return sh.name == c.shape })].keys(n, 4)
			if copies := testkit.Allocated(func() { c.sort(s) }) / (8 * n); copies > c.copies {
				t.Errorf("%v, %s: allocated %.2f copies, want at most %v", set, c.shape, copies, c.copies)
			}
		})
	}
}
