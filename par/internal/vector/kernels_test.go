package vector

import (
	"math"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unsafe"

	"github.com/stride-go/stride/par/internal/slice"
	"github.com/stride-go/stride/par/internal/testkit"
)

// forSets runs the tests of both sizes of key with each set that the processor has.
func forSets(t *testing.T, test32, test64 func(*testing.T)) {
	defer func() { Active = best() }()
	for _, set := range []Set{Portable, AVX2, AVX512} {
		t.Run(set.String(), func(t *testing.T) {
			if set > best() {
				t.Skip("not in this processor or build")
			}
			Active = set
			t.Run("int32", test32)
			t.Run("int64", test64)
		})
	}
}

// draw returns n keys: of any value, of a few, or at the ends of their range.
func draw[K Key](r *rand.Rand, n int) []K {
	base, spread := testkit.Pick(r, 0, -2, ^least[K]()-1), testkit.Pick[uint64](r, 1, 4, 100, math.MaxUint64, math.MaxUint64)
	return testkit.Generate(n, func(int) K { return base + K(r.Uint64N(spread)) })
}

// atEveryAlignment calls use with a copy of keys at each place in a cache line,
// and fails if it writes outside the copy.
func atEveryAlignment[K Key](t *testing.T, keys []K, use func(s []K)) {
	const fence = 0x5a5a5a5a
	perLine := widestVector / int(unsafe.Sizeof(K(0)))
	room := make([]K, len(keys)+3*perLine)
	for lo := perLine; lo < 2*perLine; lo++ {
		slice.Fill(room, fence)
		hi := lo + copy(room[lo:], keys)
		use(room[lo:hi:hi])
		if slices.ContainsFunc(slices.Concat(room[:lo], room[hi:]), func(x K) bool { return x != fence }) {
			t.Fatalf("%d keys from %d: a neighbour changed", len(keys), lo)
		}
	}
}

// everyLength is past the largest network by more than a partition's block, so
// the lengths up to it have every remainder.
func everyLength[K Key]() int { return (2*mostRows + 1) * lanes[K]() }

func checkPartition[K Key](t *testing.T, s []K, pivot K) {
	want := slices.Clone(s)
	wantLows, lows := partitionPortable(want, pivot), Partition(s, pivot)
	if lows != wantLows || testkit.Fingerprint(s[:lows]) != testkit.Fingerprint(want[:lows]) || testkit.Fingerprint(s) != testkit.Fingerprint(want) {
		t.Fatalf("%d keys, pivot %d: %d low keys, want %d; or the sides have other keys", len(s), pivot, lows, wantLows)
	}
}

func TestPartitionEqualsThePortableOne(t *testing.T) {
	forSets(t, testPartition[int32], testPartition[int64])
}

func testPartition[K Key](t *testing.T) {
	r := testkit.Seeded(1)
	for n := range everyLength[K]() {
		keys := draw[K](r, n)
		pivots := append([]K{least[K](), ^least[K]()}, keys...)
		atEveryAlignment(t, keys, func(s []K) { checkPartition(t, s, testkit.Pick(r, pivots...)) })
	}
	// These make the kernel pause, with one end or the other always short of room.
	keys := testkit.Generate(200_003, func(int) K { return K(r.Uint64()) })
	for _, pivot := range []K{least[K](), least[K]() / 8 * 7, 0, ^least[K]()} {
		checkPartition(t, slices.Clone(keys), pivot)
	}
}

func TestSortEqualsPackageSlices(t *testing.T) { forSets(t, testSort[int32], testSort[int64]) }

func testSort[K Key](t *testing.T) {
	r := testkit.Seeded(2)
	for n := range everyLength[K]() {
		keys := draw[K](r, n)
		want := slices.Sorted(slices.Values(keys))
		atEveryAlignment(t, keys, func(s []K) {
			Sort(s)
			if !slices.Equal(s, want) {
				t.Fatalf("%v became %v", keys, s)
			}
		})
	}
}

// A network that sorts all inputs of zeros and ones sorts everything. A missing
// comparison shows on few of them, so this tries many, of every density.
func TestNetworksSortZerosAndOnes(t *testing.T) { forSets(t, testNetworks[int32], testNetworks[int64]) }

func testNetworks[K Key](t *testing.T) {
	r := testkit.Seeded(3)
	for rows := fewestRows; rows <= mostRows; rows *= 2 {
		s := make([]K, rows*lanes[K]())
		for try := range 2000 {
			ones := try % len(s)
			clear(s)
			slice.Fill(s[:ones], 1)
			r.Shuffle(len(s), func(i, j int) { s[i], s[j] = s[j], s[i] })
			network(s, rows)
			if !slices.IsSorted(s) || slices.Contains(s[:len(s)-ones], 1) || slices.Contains(s[len(s)-ones:], 0) {
				t.Fatalf("%d rows with %d ones became %v", rows, ones, s)
			}
		}
	}
}

func TestFirstFallIsFoundAnywhere(t *testing.T) {
	forSets(t, testFirstFall[int32], testFirstFall[int64])
}

func testFirstFall[K Key](t *testing.T) {
	check := func(s []K, falls []int) {
		if got := FirstFall(s); got != -1 {
			t.Fatalf("%d sorted keys fall at %d", len(s), got)
		}
		for _, at := range falls {
			old := s[at+1]
			s[at+1] = s[at] - 1
			if got := FirstFall(s); got != at {
				t.Fatalf("%d keys fall at %d, not %d", len(s), at, got)
			}
			s[at+1] = old
		}
	}
	rising := testkit.Generate(200_000, func(i int) K { return K(i/2 - 20) })
	for n := range 100 {
		atEveryAlignment(t, rising[:n], func(s []K) { check(s, testkit.Indices(max(n-1, 0))) })
	}
	check(rising, []int{1<<15 - 1, 1 << 15, 1<<16 - 1, 1 << 16, len(rising) - 2})
}

func TestCodesEqualThePortableOnesAndCanBeUndone(t *testing.T) {
	forSets(t, testCodes[int32], testCodes[int64])
}

func testCodes[K Key](t *testing.T) {
	r := testkit.Seeded(4)
	for _, n := range append(testkit.Indices(100), 70_001) {
		for _, code := range []Code[K]{Unsigned[K](), Float[K]()} {
			keys := draw[K](r, n)
			want := slices.Clone(keys)
			recodePortable(want, code)
			atEveryAlignment(t, keys, func(s []K) {
				code.Apply(s)
				coded := slices.Equal(s, want)
				code.Inverse().Apply(s)
				if !coded || !slices.Equal(s, keys) {
					t.Fatalf("%v on %d keys: the same is %v, and undone %v", code, n, coded, slices.Equal(s, keys))
				}
			})
		}
	}
}

// FuzzKernels repeats its input, so that a short one reaches the partitions.
func FuzzKernels(f *testing.F) {
	f.Add(testkit.RandomBytes(1, 2100), uint8(0), uint8(1), int64(0))
	f.Add([]byte("\xff\xff\xff\xff\xff\xff\xff\x7f\x00\x00\x00\x80"), uint8(200), uint8(7), int64(math.MaxInt64))
	f.Fuzz(func(t *testing.T, raw []byte, repeats, skip uint8, pivot int64) {
		raw = slices.Repeat(raw[:min(len(raw), 4096)], int(repeats)+1)
		raw = raw[:min(len(raw), 1<<14)]
		forSets(t,
			func(t *testing.T) { checkKernels(t, testkit.Elements[int32](raw, int(skip)), int32(pivot)) },
			func(t *testing.T) { checkKernels(t, testkit.Elements[int64](raw, int(skip)), pivot) })
	})
}

// checkKernels runs every kernel on s.
func checkKernels[K Key](t *testing.T, s []K, pivot K) {
	if got, want := FirstFall(s), firstFallPortable(s, 0); got != want {
		t.Fatalf("the first fall is at %d, not %d", want, got)
	}
	want := slices.Clone(s)
	recodePortable(want, Float[K]())
	slices.Sort(want)
	Float[K]().Apply(s)
	checkPartition(t, s, pivot)
	Sort(s)
	if !slices.Equal(s, want) || FirstFall(s) != -1 {
		t.Fatalf("%d keys are not in the order of slices.Sort", len(s))
	}
}

// A processor with AVX-512 would run such a kernel without complaint. avo hands
// out the upper sixteen registers when it runs short of the lower.
func TestAVX2KernelsUseNoRegisterOfAVX512(t *testing.T) {
	text, err := os.ReadFile("kernels_amd64.s")
	if err != nil {
		t.Fatal(err)
	}
	wide := regexp.MustCompile(`\b(Z\d+|K\d|[XY](1[6-9]|[23]\d))\b`)
	for _, kernel := range strings.Split(string(text), "TEXT ·")[1:] {
		name, _, _ := strings.Cut(kernel, "(")
		if found := wide.FindString(kernel); (found != "") != strings.HasSuffix(name, "AVX512") {
			t.Errorf("the first such register in %s is %q", name, found)
		}
	}
}
