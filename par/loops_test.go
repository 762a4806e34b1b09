package par

import (
	"math/rand/v2"
	"runtime"
	"slices"
	"sync/atomic"
	"testing"
	"time"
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
	r := seeded(seed)
	slow := generate(n, func(int) bool { return r.IntN(slowEvery) == 0 })
	density := r.IntN(11)
	marked := generate(n, func(int) bool { return r.IntN(10) < density })
	visits := make([]int, n)
	pause := func(i int) {
		if slow[i] {
			compute(20 * time.Microsecond)
		}
	}
	visit := func(i int) { pause(i); visits[i]++ }
	check := func(name string, ok bool) {
		if !ok || slices.ContainsFunc(visits, func(v int) bool { return v != 1 }) {
			t.Fatalf("%s: the result is right: %v; visits: %v", name, ok, visits)
		}
		clear(visits)
	}
	s := indices(n)

	For(n, func(lo, hi int) {
		for i := lo; i < hi; i++ {
			visit(i)
		}
	})
	check("For", true)
	Do(generate(n, func(i int) func() { return func() { visit(i) } })...)
	check("Do", true)
	check("Map", slices.Equal(Map(s, func(i int) bool { visit(i); return marked[i] }), marked))
	kept := slices.DeleteFunc(indices(n), func(i int) bool { return !marked[i] })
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

	prefixes := generate(n, func(i int) interval { return interval{i, i + 1} })
	Scan(prefixes, func(a, b interval) interval { pause(b.hi - 1); return a.then(b) })
	if !slices.Equal(prefixes, generate(n, func(i int) interval { return interval{0, i + 1} })) {
		t.Fatalf("Scan: got %v", prefixes)
	}
}

func TestLoopsEqualTheSequentialOnes(t *testing.T) {
	forSeeds(t, func(t *testing.T, r *rand.Rand) {
		n := r.IntN(1 << pick(r, 2, 7, 10, 12))
		checkLoops(t, n, n/pick(r, 1, 10, 60)+1, pick(r, 1, 2, 3, 8, 64), r.Uint64())
	})
	budgetIsWhole(t)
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
	setProcs(t, 2)
	s := indices(1000)
	Reduce(s, func(part []int) int { return len(append(part, -1)) }, func(a, b int) int { return a + b })
	if !slices.Equal(s, indices(1000)) {
		t.Error("the input changed")
	}
}

func TestAHelperSearchesNearTheFront(t *testing.T) {
	setProcs(t, 2)
	const n, hit = 1_000_000, 1000
	j := &job{lead: span{lo: hit, hi: n, task: rangeTask(nil)}, style: frontFirst}
	var own span
	j.split(&j.lead, &own)
	if lo, hi := own.lo, own.hi; lo != hit || hi <= lo || hi > hit+hit/lookAhead || j.lead.lo != hi {
		t.Errorf("a helper took [%d, %d), and left the caller at %d", lo, hi, j.lead.lo)
	}
}

func TestASearchStopsAtItsHit(t *testing.T) {
	setProcs(t, 1)
	last := 0
	if got := IndexFunc(indices(100_000), func(i int) bool { last = i; return i >= 700 }); got != 700 || last != 700 {
		t.Errorf("got %d, after looking as far as %d", got, last)
	}
}

func TestAFirstReduceCanShareACostlyEnd(t *testing.T) {
	setProcs(t, 2)
	const n, costly = 100_000, 1000
	fold := func(part []int) int { return max(part[len(part)-1]+1-max(part[0], n-costly), 0) }
	siteOf(fold, n).slot().Store(0)
	if most := Reduce(indices(n), fold, func(a, b int) int { return max(a, b) }); most > costly*2/3 {
		t.Errorf("one part held %d of the last %d items", most, costly)
	}
}
