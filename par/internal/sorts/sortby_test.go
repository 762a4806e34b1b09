package sorts

import (
	"bytes"
	"cmp"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"unsafe"
	"weak"

	"github.com/stride-go/stride/par/internal/slice"
	"github.com/stride-go/stride/par/internal/testkit"
	"github.com/stride-go/stride/par/internal/vector"
)

// checkSortBy sorts records that know their first index, which shows a lost
// element and a change in the order of equals.
func checkSortBy[K cmp.Ordered](t testing.TB, name string, keys []K) {
	type record struct {
		key   K
		index int
	}
	want := testkit.Indices(len(keys))
	slices.SortFunc(want, func(a, b int) int { return cmp.Or(cmp.Compare(keys[a], keys[b]), a-b) })
	withEachSet(func(set vector.Set) {
		got := testkit.Generate(len(keys), func(i int) record { return record{keys[i], i} })
		calls := make([]atomic.Int32, len(keys))
		By(got, func(r record) K { calls[r.index].Add(1); return r.key })
		for i, r := range got {
			if r.index != want[i] || cmp.Compare(r.key, keys[r.index]) != 0 || calls[i].Load() != 1 {
				t.Fatalf("%v, %s, %T, at %d of %d: got %v, want index %d; %d calls of key", set, name, keys, i, len(keys), r, want[i], calls[i].Load())
			}
		}
	})
}

func sortByAs[K slice.Number](t testing.TB, name string, keys []int64) {
	checkSortBy(t, name, testkit.Generate(len(keys), func(i int) K { return K(keys[i]) }))
	if slice.IsFloat[K]() {
		checkSortBy(t, name, testkit.Generate(len(keys), func(i int) K { return *(*K)(unsafe.Pointer(&keys[i])) }))
	}
}

func sortByStrings(t testing.TB, name string, keys []int64) {
	type word string
	checkSortBy(t, name, testkit.Generate(len(keys), func(i int) word { return word(strconv.FormatInt(keys[i]+1e9, 36)) }))
}

var sortBysByType = []func(testing.TB, string, []int64){
	sortByAs[int64], sortByAs[float64], sortByStrings, sortByAs[uint64], sortByAs[celsius], sortByAs[int32], sortByAs[level],
	sortByAs[uint8], sortByAs[int], sortByAs[int8], sortByAs[uint], sortByAs[uint16], sortByAs[uint32], sortByAs[uintptr],
}

func TestSortByOrdersEveryTypeAndShape(t *testing.T) {
	for _, sh := range shapes {
		for _, n := range []int{0, 1, 2, maxShortSort, maxShortSort + 1, 700} {
			for _, check := range sortBysByType {
				check(t, sh.name, sh.keys(n, 1))
			}
		}
	}
}

func TestSortByOrdersLongSlices(t *testing.T) {
	for i, sh := range shapes {
		testkit.SetProcs(t, []int{2, 64, 1, 3}[i%4])
		sortBysByType[i%3](t, sh.name, sh.keys(minPaged+1001, 2))
	}
}

func TestSortByOrdersAnyMixOfShapes(t *testing.T) {
	testkit.ForSeeds(t, func(t *testing.T, r *rand.Rand) { testkit.Pick(r, sortBysByType...)(t, "mixed", mixedKeys(r)) })
}

func TestSortByTakesAllNaNsAndBothZerosAsEqual(t *testing.T) {
	odd := []float64{math.NaN(), -math.NaN(), 0, math.Copysign(0, -1), math.Inf(-1), math.Inf(1), -1, math.SmallestNonzeroFloat64}
	testkit.ForSeeds(t, func(t *testing.T, r *rand.Rand) {
		keys := testkit.Generate(r.IntN(4*maxShortSort), func(int) float64 { return testkit.Pick(r, odd...) })
		checkSortBy(t, "odd values", keys)
		checkSortBy(t, "odd values", testkit.Generate(len(keys), func(i int) float32 { return float32(keys[i]) }))
	})
}

// kinStrings makes each string from a prefix of an earlier one, so that they
// part at every depth, end inside each other, and hold the least and greatest bytes.
func kinStrings(r *rand.Rand, n int) []string {
	alphabet := testkit.Pick(r, "\x00", "\x00\x01\xff", "ab", "0123456789abcdef", string(testkit.RandomBytes(r.Uint64(), 200)))
	longest := testkit.Pick(r, 3, 12, 40, 600)
	word := func(n int) string {
		return string(testkit.Generate(n, func(int) byte { return alphabet[r.IntN(len(alphabet))] }))
	}
	prefix := word(testkit.Pick(r, 0, 0, 7, 126, 127, 128, 1000))
	s := []string{prefix + word(longest)}
	for len(s) < n {
		kin := testkit.Pick(r, s...)
		keep := testkit.Pick(r, len(prefix), len(kin), len(prefix)+r.IntN(len(kin)-len(prefix)+1))
		s = append(s, kin[:keep]+word(r.IntN(testkit.Pick(r, 1, 3, longest))))
	}
	if r.IntN(2) == 0 { // Then not all share the prefix.
		s[r.IntN(n)] = word(1)
	}
	return s
}

func checkStrings(t testing.TB, s []string) {
	checkSortBy(t, "strings", s)
	checkSortOfStrings(t, "strings", s)
}

func TestStringsThatShareAnyPrefixAreOrdered(t *testing.T) {
	testkit.ForSeeds(t, func(t *testing.T, r *rand.Rand) { checkStrings(t, kinStrings(r, 1+r.IntN(testkit.Pick(r, 100, 3000)))) })
	for seed, procs := range []int{1, 2, 5} {
		testkit.SetProcs(t, procs)
		checkStrings(t, kinStrings(testkit.Seeded(uint64(seed)), minPaged+77))
	}
}

func TestStringsThatEndInsideEachOtherAreOrdered(t *testing.T) {
	for _, letter := range []string{"\x00", "a", "\xff"} {
		whole, lengths := strings.Repeat(letter, 3000), testkit.Seeded(1).Perm(3000)
		checkStrings(t, testkit.Generate(len(lengths), func(i int) string { return whole[:lengths[i]] }))
	}
}

func TestSortByRepairsAFewStraysAmongEqualKeys(t *testing.T) {
	testkit.ForSeeds(t, func(t *testing.T, r *rand.Rand) {
		n, run := maxShortSort+1+r.IntN(300), testkit.Pick(r, 1, 3, 20)
		keys := testkit.Generate(n, func(i int) float64 { return float64(i / run) })
		for range 1 + r.IntN(maxKeyRepairs+2) {
			keys[testkit.Pick(r, 0, n-1, r.IntN(n), r.IntN(n))] = testkit.Pick(r, math.NaN(), float64(r.IntN(n)/run), float64(r.IntN(n)/run))
		}
		checkSortBy(t, "strays", keys)
	})
}

// A countingCoder counts the tags that it encodes.
type countingCoder struct {
	coder
	tags int
}

func (c *countingCoder) encode(part []tag, depth int, pivot tag) {
	c.tags += len(part)
	c.coder.encode(part, depth, pivot)
}

func TestLongStringsThatShareMemoryTakeFewRounds(t *testing.T) {
	const n = 4000
	whole, order := string(testkit.RandomBytes(1, n*reach)), testkit.Seeded(1).Perm(n)
	for name, at := range map[string]func(i int) string{
		"prefixes": func(i int) string { return whole[:order[i]*reach] },
		"repeats":  func(i int) string { return whole[order[i]%20:] },
	} {
		keys, tags := testkit.Generate(n, at), make([]tag, n)
		c := &countingCoder{coder: newCoder(keys)}
		number(tags, 0)
		tagSort{c, indexMask(n)}.sort(tags, 0)
		if c.tags > 40*n {
			t.Errorf("%s: each string was read %d times", name, c.tags/n)
		}
		checkStrings(t, keys)
	}
}

func FuzzSortBy(f *testing.F) {
	f.Add([]byte("a stray or two..."), uint32(700), uint8(1), uint8(1))
	f.Add(testkit.RandomBytes(1, 400), uint32(20), uint8(17), uint8(0))
	f.Fuzz(func(t *testing.T, raw []byte, n uint32, shape, kind uint8) {
		sh := shapes[int(shape)%len(shapes)]
		chooseSet(t, len(raw))
		sortBysByType[int(kind)%len(sortBysByType)](t, sh.name, sh.overlaid(raw, int(n%10_000)+1))
	})
}

// FuzzSortStrings joins the input's words in pairs, so that a short input gives many strings.
func FuzzSortStrings(f *testing.F) {
	f.Add([]byte("a,ab,,abc,\x00,a\x00,b,the same long beginning,the same long end"), uint16(0), uint16(900))
	f.Add(testkit.RandomBytes(1, 400), uint16(125), uint16(40))
	f.Fuzz(func(t *testing.T, raw []byte, shared, n uint16) {
		chooseSet(t, len(raw))
		words, prefix, r := bytes.Split(raw, []byte(",")), strings.Repeat("/", int(shared%300)), testkit.Seeded(uint64(n))
		checkStrings(t, testkit.Generate(int(n%2000), func(int) string {
			return prefix + string(testkit.Pick(r, words...)) + string(testkit.Pick(r, words...))
		}))
	})
}

func TestAPanicInKeyLeavesTheSliceAsItWas(t *testing.T) {
	for _, n := range []int{maxShortSort, 5000} {
		s := testkit.Seeded(1).Perm(n)
		before := slices.Clone(s)
		v, _ := testkit.Outcome(func() { By(s, func(x int) int { return 1 / (x - before[n-1]) }) })
		if v == nil || !slices.Equal(s, before) {
			t.Errorf("n=%d: recovered %v, and the order is kept: %v", n, v, slices.Equal(s, before))
		}
	}
}

func TestSortByMovesLargeElementsInPlace(t *testing.T) {
	for _, n := range []int{maxShortSort, 500, 30_000} {
		for _, sh := range shapes[:4] {
			keys := sh.keys(n, 5)
			got := testkit.Generate(n, func(i int) [16]int64 { return [16]int64{0: keys[i], 15: int64(i)} })
			want := slices.Clone(got)
			slices.SortStableFunc(want, func(a, b [16]int64) int { return cmp.Compare(a[0], b[0]) })
			By(got, func(r [16]int64) int64 { return r[0] })
			if !slices.Equal(got, want) {
				t.Errorf("%s, %d elements: not the order of slices.SortStableFunc", sh.name, n)
			}
		}
	}
}

func TestAGreaterWordNeverGetsALowerBucket(t *testing.T) {
	testkit.ForSeeds(t, func(t *testing.T, r *rand.Rand) {
		words := slice.View[uint64](testkit.Pick(r, shapes...).keys(5000, r.Uint64()))
		ranges := newRanges(testkit.Generate(samplesPerBucket*(1+r.IntN(maxBuckets)), func(int) uint64 { return testkit.Pick(r, words...) }))
		if ranges == nil {
			return
		}
		for _, first := range ranges.firsts {
			words = append(words, first-1, first, first+1)
		}
		slices.Sort(words)
		of := make([]uint8, len(words))
		ranges.classify(of, words, new([maxBuckets + 1]uint32))
		if !slices.IsSorted(of) {
			t.Fatalf("the buckets are %v", slices.Compact(of))
		}
	})
}

func TestAFallAmongStringsIsFoundAtAnyByte(t *testing.T) {
	testkit.ForSeeds(t, func(t *testing.T, r *rand.Rand) {
		s := kinStrings(r, 200)
		for i := range s {
			s[i] = s[i][:min(len(s[i]), r.IntN(40))]
		}
		for i := 1; i < len(s); i++ {
			if pair := s[i-1 : i+1]; firstTextFall(pair) != firstFall(pair) {
				t.Fatalf("%q: got %d", pair, firstTextFall(pair))
			}
		}
	})
}

func TestKeptMemoryKeepsNoElementAlive(t *testing.T) {
	type record struct {
		key    int64
		things [1]*[64]byte
	}
	for _, n := range []int{100, minPaged} {
		for _, kinds := range []int64{3, math.MaxInt64} {
			r, thing := testkit.Seeded(1), new([64]byte)
			gone := weak.Make(thing)
			name := unsafe.String(&thing[0], len(thing))
			s := testkit.Generate(n, func(int) record { return record{r.Int64N(kinds), [1]*[64]byte{thing}} })
			By(s, func(r record) int64 { return r.key })
			By(s, func(r record) string { return name[:(r.key+1)%3] })
			if !testkit.Eventually(func() bool { runtime.GC(); return gone.Value() == nil }) {
				t.Errorf("%d elements of %d kinds are still reachable", n, kinds)
			}
		}
	}
}

func TestSortByAndStringsAllocateWhatTheirDocsSay(t *testing.T) {
	testkit.SetProcs(t, 2)
	const n = 400_000
	keys := shapes[0].keys(n, 4)
	small := testkit.Generate(n, func(i int) [4]int64 { return [4]int64{keys[i]} })
	large := testkit.Generate(n, func(i int) [16]int64 { return [16]int64{keys[i]} })
	words := testkit.Generate(n, func(i int) string { return strconv.FormatInt(keys[i], 16) })
	alike := testkit.Generate(n, func(i int) string { return strings.Repeat("/", 200*min(i%3, 1)) + words[i] })
	for _, c := range []struct {
		name  string
		sort  func()
		bytes float64
	}{
		{"small records", func() { By(small, func(r [4]int64) int64 { return r[0] }) }, 24 + 32},
		{"large records", func() { By(large, func(r [16]int64) int64 { return r[0] }) }, 24 + 128/64},
		{"strings", func() { Sort(words) }, 16},
		{"strings that begin alike", func() { Sort(alike) }, 32},
	} {
		shelves.Clear()
		if got := testkit.Allocated(c.sort) / n; got > 1.25*c.bytes+4 {
			t.Errorf("%s: allocated %.1f bytes for each, want about %v", c.name, got, c.bytes)
		}
	}
	short := slices.Clone(small[:maxShortSort])
	if allocs := testing.AllocsPerRun(10, func() { By(short, func(r [4]int64) int64 { return -r[0] }) }); allocs > 0 {
		t.Errorf("a short slice took %v allocations", allocs)
	}
}
