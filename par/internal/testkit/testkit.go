// Package testkit has what the tests of par's packages have in common.
package testkit

import (
	"errors"
	"math/rand/v2"
	"runtime"
	"strconv"
	"testing"
	"time"
	"unsafe"

	"github.com/stride-go/stride/par/internal/slice"
)

// AtProcs runs test at a few settings of GOMAXPROCS, well beyond the machine's too.
func AtProcs(t *testing.T, test func(t *testing.T)) {
	for _, procs := range []int{1, 2, 5, 64} {
		t.Run("procs="+strconv.Itoa(procs), func(t *testing.T) {
			SetProcs(t, procs)
			test(t)
		})
	}
}

// SetProcs sets GOMAXPROCS until the test ends.
func SetProcs(t testing.TB, procs int) {
	old := runtime.GOMAXPROCS(procs)
	t.Cleanup(func() { runtime.GOMAXPROCS(old) })
}

// Seeded is a source of the same numbers for the same seed.
func Seeded(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, 1)) }

// ForSeeds checks a property on a hundred seeds. A failure's name holds its seed.
func ForSeeds(t *testing.T, check func(t *testing.T, r *rand.Rand)) {
	for seed := range 100 {
		t.Run("seed="+strconv.Itoa(seed), func(t *testing.T) { check(t, Seeded(uint64(seed))) })
	}
}

// Pick chooses at random.
func Pick[E any](r *rand.Rand, from ...E) E { return from[r.IntN(len(from))] }

// Generate is at(0) to at(n-1).
func Generate[E any](n int, at func(i int) E) []E {
	s := make([]E, n)
	for i := range s {
		s[i] = at(i)
	}
	return s
}

// Indices is 0 to n-1.
func Indices(n int) []int { return Generate(n, func(i int) int { return i }) }

// Compute stands for work that takes d and never waits.
func Compute(d time.Duration) {
	for start := time.Now(); d > 0 && time.Since(start) < d; {
	}
}

// Eventually reports whether cond came true. Its deadline only turns a hang into a failure.
func Eventually(cond func() bool) bool {
	for deadline := time.Now().Add(30 * time.Second); !cond(); runtime.Gosched() {
		if time.Now().After(deadline) {
			return false
		}
	}
	return true
}

// Allocated is how many bytes the process allocates while fn runs.
func Allocated(fn func()) float64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	fn()
	runtime.ReadMemStats(&after)
	return float64(after.TotalAlloc - before.TotalAlloc)
}

// Outcome runs fn on a goroutine of its own, and tells how it ended.
func Outcome(fn func()) (panicked any, exited bool) {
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

// Elements copies raw into a slice of E that starts skip Elements into its allocation.
func Elements[E slice.Number](raw []byte, skip int) []E {
	size := int(unsafe.Sizeof(E(0)))
	s := make([]E, skip+len(raw)/size)[skip:]
	copy(unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(s))), len(s)*size), raw)
	return s
}

// RandomBytes is the same n bytes for the same seed.
func RandomBytes(seed uint64, n int) []byte {
	r := Seeded(seed)
	words := Generate(n/8+1, func(int) uint64 { return r.Uint64() })
	return unsafe.Slice((*byte)(unsafe.Pointer(&words[0])), n)
}

// ErrBroken is what BreakDown panics with.
var ErrBroken = errors.New("broken")

// BreakDown panics, under a name that a test can find in the stack.
func BreakDown() { panic(ErrBroken) }

// Fingerprint is the same for any order of the same bits, so it sees a changed NaN or zero.
func Fingerprint[E slice.Number](s []E) (sum uint64) {
	for _, x := range s {
		var h uint64
		*(*E)(unsafe.Pointer(&h)) = x
		for range 2 {
			h = (h ^ h>>32 + 1) * 0x9e3779b97f4a7c15
		}
		sum += h
	}
	return sum
}
