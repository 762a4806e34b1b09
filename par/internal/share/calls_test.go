// These tests drive the package through every function of par.
package share_test

import (
	"math"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stride-go/stride/par"
	"github.com/stride-go/stride/par/internal/share"
	"github.com/stride-go/stride/par/internal/testkit"
)

// budgetIsWhole fails unless every helper goes and gives back what it took.
func budgetIsWhole(t *testing.T) {
	t.Helper()
	if !testkit.Eventually(func() bool { return share.Helpers.Load() == 0 && share.Idle.Load() == 0 }) {
		t.Fatalf("%d helpers and %d idle places are left", share.Helpers.Load(), share.Idle.Load())
	}
}

func TestRangesTileTheLargestCount(t *testing.T) {
	testkit.AtProcs(t, func(t *testing.T) {
		var mu sync.Mutex
		var ranges [][2]int
		par.For(math.MaxInt, func(lo, hi int) {
			mu.Lock()
			defer mu.Unlock()
			ranges = append(ranges, [2]int{lo, hi})
		})
		slices.SortFunc(ranges, func(a, b [2]int) int { return a[0] - b[0] })
		next := 0
		for _, r := range ranges {
			if r[0] != next || r[1] <= r[0] {
				t.Fatalf("range %v follows %d", r, next)
			}
			next = r[1]
		}
		if next != math.MaxInt {
			t.Fatalf("the ranges end at %d", next)
		}
	})
}

func TestNothingToDoCallsNothing(t *testing.T) {
	for _, n := range []int{0, -1, math.MinInt} {
		par.For(n, func(lo, hi int) { t.Errorf("n=%d: got [%d, %d)", n, lo, hi) })
	}
	par.Do()
}

func TestHeavyItemsAllRunAtOnce(t *testing.T) {
	for _, procs := range []int{2, 3, 8} {
		testkit.SetProcs(t, procs)
		for range 3 { // by the watchdog first, then by the history
			budgetIsWhole(t)
			var arrived atomic.Int32
			met := par.Map(testkit.Indices(procs), func(int) bool {
				arrived.Add(1)
				return testkit.Eventually(func() bool { return int(arrived.Load()) == procs })
			})
			if slices.Contains(met, false) {
				t.Fatalf("%d items did not all run at once", procs)
			}
		}
	}
}

func TestNothingWaitsBehindASlowFirstItem(t *testing.T) {
	testkit.SetProcs(t, 2)
	const n = 10_000
	var done atomic.Int32
	par.Map(testkit.Indices(n), func(i int) int32 {
		if i == 0 && !testkit.Eventually(func() bool { return done.Load() == n-1 }) {
			t.Errorf("only %d other items ran", done.Load())
		}
		return done.Add(1)
	})
}

func TestACostlyEndIsNeverClaimedWhole(t *testing.T) {
	testkit.SetProcs(t, 2)
	const n, costly = 100_000, 1000
	par.For(n, func(lo, hi int) {
		if taken := hi - max(lo, n-costly); taken > costly/2+1 {
			t.Errorf("[%d, %d) holds %d of the last %d items", lo, hi, taken, costly)
		}
	})
}

// The cluster lies where a chunk sized on cheap items swallows it: in the
// caller's share or a helper's, of a job that is short or long without it.
func TestCostlyNeighboursAmongCheapItemsAreShared(t *testing.T) {
	testkit.SetProcs(t, 2)
	const costly = 40
	for name, call := range map[string]func(s []int, visit func(int)){
		"Map":       func(s []int, visit func(int)) { par.Map(s, func(i int) int { visit(i); return 0 }) },
		"Filter":    func(s []int, visit func(int)) { par.Filter(s, func(i int) bool { visit(i); return true }) },
		"IndexFunc": func(s []int, visit func(int)) { par.IndexFunc(s, func(i int) bool { visit(i); return false }) },
		"Scan":      func(s []int, visit func(int)) { par.Scan(s, func(_, i int) int { visit(i); return 0 }) },
		"Do": func(s []int, visit func(int)) {
			par.Do(testkit.Generate(len(s), func(i int) func() { return func() { visit(i) } })...)
		},
	} {
		for _, c := range [][2]int{{3000, 700}, {200_000, 30_000}, {200_000, 150_000}} {
			budgetIsWhole(t)
			n, first := c[0], c[1]
			var running atomic.Int32
			var met atomic.Bool
			call(testkit.Indices(n), func(i int) {
				if i < first || i >= first+costly {
					return
				}
				if running.Add(1) > 1 {
					met.Store(true)
				}
				// Each waits for company, so that even a busy machine has seconds to send it.
				for start := time.Now(); !met.Load() && time.Since(start) < time.Duration(i-first+1)*10*time.Millisecond; {
					runtime.Gosched()
				}
				running.Add(-1)
			})
			if !met.Load() {
				t.Errorf("%s: items %d to %d of %d ran one at a time", name, first, first+costly, n)
			}
		}
	}
}

func TestHelpComesOnceAProcessorIsFree(t *testing.T) {
	testkit.SetProcs(t, 2)
	budgetIsWhole(t)
	share.Helpers.Add(1) // another call's
	var second atomic.Bool
	par.Do(func() {
		testkit.Compute(5 * share.WatchdogDelay)
		if second.Load() {
			t.Error("a helper started beyond the budget")
		}
		share.Helpers.Add(-1)
		if !testkit.Eventually(second.Load) {
			t.Error("the watchdog gave up")
		}
	}, func() { second.Store(true) })
}

func TestAWaitingCallerLendsItsProcessor(t *testing.T) {
	testkit.SetProcs(t, 2)
	var nested, last atomic.Bool
	par.Do(func() { testkit.Eventually(nested.Load) }, func() {
		nested.Store(true)
		par.Do(func() {
			if !testkit.Eventually(last.Load) {
				t.Error("the helper's own call got no help")
			}
		}, func() { last.Store(true) })
	})
}

func TestNestedAndConcurrentCallsShareOneBudget(t *testing.T) {
	const procs, callers, fan = 4, 6, 6
	testkit.SetProcs(t, procs)
	var running, leaves atomic.Int32
	var tree func(depth int)
	tree = func(depth int) {
		if depth > 0 {
			par.Map(testkit.Indices(fan), func(int) int { tree(depth - 1); return 0 })
			return
		}
		if n := running.Add(1); n > callers+share.HelpersPerProc*procs {
			t.Errorf("%d goroutines are at work", n)
		}
		time.Sleep(50 * time.Microsecond) // lets every goroutine that exists pile up here
		running.Add(-1)
		leaves.Add(1)
	}
	var wg sync.WaitGroup
	for range callers {
		wg.Go(func() { tree(3) })
	}
	wg.Wait()
	if got := leaves.Load(); got != callers*fan*fan*fan {
		t.Errorf("%d leaves ran", got)
	}
	budgetIsWhole(t)
}

func TestNoGoroutineOutlivesItsCall(t *testing.T) {
	testkit.AtProcs(t, func(t *testing.T) {
		before := runtime.NumGoroutine()
		for range 20 {
			par.For(200, func(lo, hi int) { testkit.Compute(time.Duration(hi-lo) * 2 * time.Microsecond) })
		}
		if !testkit.Eventually(func() bool { return runtime.NumGoroutine() <= before }) {
			t.Fatalf("%d goroutines, from %d", runtime.NumGoroutine(), before)
		}
		budgetIsWhole(t)
	})
}

func TestCallsWorkInAndOutOfASynctestBubble(t *testing.T) {
	testkit.SetProcs(t, 4)
	check := func(t *testing.T, pause time.Duration) {
		got := par.Map(testkit.Indices(50), func(i int) int { time.Sleep(pause); return i })
		if !slices.Equal(got, testkit.Indices(50)) {
			t.Errorf("got %v", got)
		}
	}
	for i := range 20 {
		check(t, 0)
		today := time.Now()
		synctest.Test(t, func(t *testing.T) {
			time.Sleep(time.Until(today))
			check(t, time.Duration(i%2)*time.Second)
		})
	}
	budgetIsWhole(t)
}

// calls run hook inside each kind of function that the package takes.
var calls = map[string]func(s []int, hook func()){
	"For":       func(s []int, hook func()) { par.For(len(s), func(int, int) { hook() }) },
	"Do":        func(s []int, hook func()) { par.Do(slices.Repeat([]func(){hook}, len(s))...) },
	"Map":       func(s []int, hook func()) { par.Map(s, func(int) int { hook(); return 0 }) },
	"Filter":    func(s []int, hook func()) { par.Filter(s, func(int) bool { hook(); return true }) },
	"IndexFunc": func(s []int, hook func()) { par.IndexFunc(s, func(int) bool { hook(); return false }) },
	"Reduce": func(s []int, hook func()) {
		par.Reduce(s, func([]int) int { hook(); return 0 }, func(int, int) int { hook(); return 0 })
	},
	"Scan":     func(s []int, hook func()) { par.Scan(append(s, 0), func(int, int) int { hook(); return 0 }) },
	"SortBy":   func(s []int, hook func()) { par.SortBy(s, func(x int) int { hook(); return x }) },
	"SortFunc": func(s []int, hook func()) { par.SortFunc(append(s, 0), func(a, b int) int { hook(); return a - b }) },
	"SortStableFunc": func(s []int, hook func()) {
		par.SortStableFunc(append(s, 0), func(a, b int) int { hook(); return a - b })
	},
}

// failAt makes call's hook number k call fail, and checks that the call joined.
// It reports whether there were that many.
func failAt(t *testing.T, call func([]int, func()), n int, k int32, fail func()) (panicked any, exited, reached bool) {
	t.Helper()
	var count, running atomic.Int32
	panicked, exited = testkit.Outcome(func() {
		call(testkit.Seeded(1).Perm(n), func() {
			running.Add(1)
			defer running.Add(-1)
			testkit.Compute(3 * time.Microsecond)
			if count.Add(1) == k {
				fail()
			}
		})
	})
	if running.Load() != 0 {
		t.Errorf("n=%d, k=%d: work went on after the call", n, k)
	}
	return panicked, exited, count.Load() >= k
}

func TestPanicAndGoexitReachTheCallerAfterTheJoin(t *testing.T) {
	testkit.AtProcs(t, func(t *testing.T) {
		for name, call := range calls {
			for _, c := range [][2]int{{1, 1}, {3, 2}, {300, 1}, {300, 9}, {300, 200}, {300, 310}, {300, 1500}} {
				n, k := c[0], int32(c[1])
				v, _, reached := failAt(t, call, n, k, testkit.BreakDown)
				p, ok := v.(*par.PanicError)
				if ok != reached || ok && (p.Value != testkit.ErrBroken || !strings.Contains(string(p.Stack), "BreakDown")) {
					t.Errorf("%s, n=%d, k=%d: recovered %v", name, n, k, v)
				}
				if v, exited, reached := failAt(t, call, n, k, runtime.Goexit); v != nil || exited != reached {
					t.Errorf("%s, n=%d, k=%d: after Goexit, exited is %v and the panic %v", name, n, k, exited, v)
				}
			}
		}
		budgetIsWhole(t)
	})
}

func TestAPanicOutranksGoexitOnEitherGoroutine(t *testing.T) {
	testkit.SetProcs(t, 2)
	nothing := func() {}
	for name, c := range map[string]struct {
		caller, helper func()
		panics         bool
	}{
		"helper exits":                {nothing, runtime.Goexit, false},
		"both exit":                   {runtime.Goexit, runtime.Goexit, false},
		"helper panics":               {nothing, testkit.BreakDown, true},
		"both panic":                  {testkit.BreakDown, testkit.BreakDown, true},
		"caller exits, helper panics": {runtime.Goexit, testkit.BreakDown, true},
		"caller panics, helper exits": {testkit.BreakDown, runtime.Goexit, true},
		"nested panic":                {nothing, func() { par.Do(nothing, testkit.BreakDown) }, true},
	} {
		var begun atomic.Int32
		meet := func() { begun.Add(1); testkit.Eventually(func() bool { return begun.Load() == 2 }) }
		v, exited := testkit.Outcome(func() {
			par.Do(func() { meet(); c.caller() }, func() { meet(); c.helper() })
		})
		if p, ok := v.(*par.PanicError); ok != c.panics || exited == c.panics || ok && p.Value != testkit.ErrBroken {
			t.Errorf("%s: exited is %v and the panic %v", name, exited, v)
		}
	}
	budgetIsWhole(t)
}

func TestAPanicStopsFurtherChunks(t *testing.T) {
	testkit.SetProcs(t, 2)
	var begun, helped atomic.Bool
	var late atomic.Int32
	testkit.Outcome(func() {
		par.For(1000, func(lo, _ int) {
			switch {
			case lo == 0:
				testkit.Eventually(func() bool { return helped.Load() && share.Helpers.Load() == 0 })
			case begun.CompareAndSwap(false, true):
				helped.Store(true)
				testkit.BreakDown()
			default:
				late.Add(1)
			}
		})
	})
	if !helped.Load() || late.Load() != 0 {
		t.Errorf("helped is %v, and %d chunks began after the panic", helped.Load(), late.Load())
	}
}

func TestANilFunctionIsNamed(t *testing.T) {
	var none []int
	for want, call := range map[string]func(){
		"body in For":           func() { par.For(0, nil) },
		"function in Do":        func() { par.Do(func() { t.Error("Do began") }, nil) },
		"fn in Map":             func() { par.Map[int, int](none, nil) },
		"keep in Filter":        func() { par.Filter(none, nil) },
		"match in IndexFunc":    func() { par.IndexFunc(none, nil) },
		"fold in Reduce":        func() { par.Reduce(none, nil, func(a, _ int) int { return a }) },
		"merge in Reduce":       func() { par.Reduce(none, par.Sum, nil) },
		"op in Scan":            func() { par.Scan(none, nil) },
		"key in SortBy":         func() { par.SortBy[[]int, int, int](none, nil) },
		"cmp in SortFunc":       func() { par.SortFunc(none, nil) },
		"cmp in SortStableFunc": func() { par.SortStableFunc(none, nil) },
	} {
		if v, _ := testkit.Outcome(call); v != "par: nil "+want {
			t.Errorf("%s: recovered %v", want, v)
		}
	}
}

func TestAFirstReduceCanShareACostlyEnd(t *testing.T) {
	testkit.SetProcs(t, 2)
	const n, costly = 100_000, 1000
	fold := func(part []int) int { return max(part[len(part)-1]+1-max(part[0], n-costly), 0) }
	share.SiteOf(fold, n).Forget()
	if most := par.Reduce(testkit.Indices(n), fold, func(a, b int) int { return max(a, b) }); most > costly*2/3 {
		t.Errorf("one part held %d of the last %d items", most, costly)
	}
}
