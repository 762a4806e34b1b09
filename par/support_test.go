package par

import (
	"math/rand/v2"
	"runtime"
	"strconv"
	"testing"
	"time"
)

// atProcs runs test at a few settings of GOMAXPROCS, well beyond the machine's too.
func atProcs(t *testing.T, test func(t *testing.T)) {
	for _, procs := range []int{1, 2, 5, 64} {
		t.Run("procs="+strconv.Itoa(procs), func(t *testing.T) {
			setProcs(t, procs)
			test(t)
		})
	}
}

func setProcs(t testing.TB, procs int) {
	old := runtime.GOMAXPROCS(procs)
	t.Cleanup(func() { runtime.GOMAXPROCS(old) })
}

func seeded(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, 1)) }

// forSeeds checks a property on a hundred seeds. A failure's name holds its seed.
func forSeeds(t *testing.T, check func(t *testing.T, r *rand.Rand)) {
	for seed := range 100 {
		t.Run("seed="+strconv.Itoa(seed), func(t *testing.T) { check(t, seeded(uint64(seed))) })
	}
}

func pick[E any](r *rand.Rand, from ...E) E { return from[r.IntN(len(from))] }

func generate[E any](n int, at func(i int) E) []E {
	s := make([]E, n)
	for i := range s {
		s[i] = at(i)
	}
	return s
}

func indices(n int) []int { return generate(n, func(i int) int { return i }) }

// compute stands for work that takes d and never waits.
func compute(d time.Duration) {
	for start := time.Now(); d > 0 && time.Since(start) < d; {
	}
}

// eventually reports whether cond came true. Its deadline only turns a hang into a failure.
func eventually(cond func() bool) bool {
	for deadline := time.Now().Add(30 * time.Second); !cond(); runtime.Gosched() {
		if time.Now().After(deadline) {
			return false
		}
	}
	return true
}

// allocated is how many bytes the process allocates while fn runs.
func allocated(fn func()) float64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	fn()
	runtime.ReadMemStats(&after)
	return float64(after.TotalAlloc - before.TotalAlloc)
}

// outcome runs fn on a goroutine of its own, and tells how it ended.
func outcome(fn func()) (panicked any, exited bool) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer func() {
			panicked = recover()
			exited = exited && panicked == nil
		}()
		exited = true
		fn()
		exited = false
	}()
	<-done
	return panicked, exited
}

// budgetIsWhole fails unless every helper goes and gives back what it took.
func budgetIsWhole(t *testing.T) {
	t.Helper()
	if !eventually(func() bool { return helpers.Load() == 0 && idle.Load() == 0 }) {
		t.Fatalf("%d helpers and %d idle places are left", helpers.Load(), idle.Load())
	}
}
