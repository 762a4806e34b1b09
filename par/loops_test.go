package par

import (
	"math/rand/v2"
	"runtime"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stride-go/stride/par/internal/testkit"
)

// An interval merges only with its right-hand neighbour, so merging is
// associative, does not commute, and shows any item lost or repeated.
type interval struct{ lo, hi int }

func (a interval) then(b interval) interval {
	if a.hi != b.lo {
		return interval{-1, -2}
	}
	return interval{a.lo, b.hi}
}

// checkLoops compares every loop with its sequential result. One item in every
// slowEvery is slow, which brings helpers in at changing places.
func checkLoops(t testing.TB, n, slowEvery, procs int, seed uint64) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(procs))
	r := testkit.Seeded(seed)
	slow := testkit.Generate(n, func(int) bool { return r.IntN(slowEvery) == 0 })
	density := r.IntN(11)
	marked := testkit.Generate(n, func(int) bool { return r.IntN(10) < density })
	visits := make([]int, n)
	pause := func(i int) {
		if slow[i] {
			testkit.Compute(20 * time.Microsecond)
		}
	}
	visit := func(i int) { pause(i); visits[i]++ }
	check := func(name string, ok bool) {
		if !ok || slices.ContainsFunc(visits, func(v int) bool { return v != 1 }) {
			t.Fatalf("%s: the result is right: %v; visits: %v", name, ok, visits)
		}
		clear(visits)
	}
	s := testkit.Indices(n)

	For(n, func(lo, hi int) {
		for i := lo; i < hi; i++ {
			visit(i)
		}
	})
	check("For", true)
	Do(testkit.Generate(n, func(i int) func() { return func() { visit(i) } })...)
	check("Do", true)
	check("Map", slices.Equal(Map(s, func(i int) bool { visit(i); return marked[i] }), marked))
	kept := slices.DeleteFunc(testkit.Indices(n), func(i int) bool { return !marked[i] })
	check("Filter", slices.Equal(Filter(s, func(i int) bool { visit(i); return marked[i] }), kept))
	check("IndexFunc", IndexFunc(s, func(i int) bool { visit(i); return false }) == -1)

	var parts atomic.Int32
	whole := Reduce(s, func(part []int) interval {
		parts.Add(1)
		for _, i := range part {
			visit(i)
		}
		if n == 0 {
			return interval{}
		}
		return interval{part[0], part[len(part)-1] + 1}
	}, interval.then)
	check("Reduce", whole == interval{0, n} && parts.Load() >= 1 && int(parts.Load()) <= 24*procs)

	from := r.IntN(n + 1)
	match := func(i int) bool { return i >= from && marked[i] }
	if got, want := IndexFunc(s, func(i int) bool { pause(i); return match(i) }), slices.IndexFunc(s, match); got != want {
		t.Fatalf("IndexFunc: got %d, want %d", got, want)
	}

	prefixes := testkit.Generate(n, func(i int) interval { return interval{i, i + 1} })
	Scan(prefixes, func(a, b interval) interval { pause(b.hi - 1); return a.then(b) })
	if !slices.Equal(prefixes, testkit.Generate(n, func(i int) interval { return interval{0, i + 1} })) {
		t.Fatalf("Scan: got %v", prefixes)
	}
}

func TestLoopsEqualTheSequentialOnes(t *testing.T) {
	testkit.ForSeeds(t, func(t *testing.T, r *rand.Rand) {
		n := r.IntN(1 << testkit.Pick(r, 2, 7, 10, 12))
		checkLoops(t, n, n/testkit.Pick(r, 1, 10, 60)+1, testkit.Pick(r, 1, 2, 3, 8, 64), r.Uint64())
	})
}

func FuzzLoops(f *testing.F) {
	f.Add(uint16(0), uint8(0), uint8(1), uint64(0))
	f.Add(uint16(2), uint8(2), uint8(1), uint64(1))
	f.Add(uint16(4097), uint8(50), uint8(63), uint64(2))
	f.Fuzz(func(t *testing.T, n uint16, slow, procs uint8, seed uint64) {
		checkLoops(t, int(n), int(n)/(int(slow)+1)+1, int(procs%64)+1, seed)
	})
}

func TestFilterCopiesAndKeepsTheSliceType(t *testing.T) {
	type ids []int
	s := ids{1, 2, 3}
	all := Filter(s, func(int) bool { return true })
	all[0] = 9
	if _, ok := any(all).(ids); !ok || s[0] != 1 {
		t.Errorf("got a %T, and the input is %v", all, s)
	}
}

func TestFoldCannotAppendOverTheNextPart(t *testing.T) {
	testkit.SetProcs(t, 2)
	s := testkit.Indices(1000)
	Reduce(s, func(part []int) int { return len(append(part, -1)) }, func(a, b int) int { return a + b })
	if !slices.Equal(s, testkit.Indices(1000)) {
		t.Error("the input changed")
	}
}

func TestASearchStopsAtItsHit(t *testing.T) {
	testkit.SetProcs(t, 1)
	last := 0
	if got := IndexFunc(testkit.Indices(100_000), func(i int) bool { last = i; return i >= 700 }); got != 700 || last != 700 {
		t.Errorf("got %d, after looking as far as %d", got, last)
	}
}
