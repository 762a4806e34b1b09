package par

import (
	"errors"
	"math"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func TestRangesTileTheLargestCount(t *testing.T) {
	atProcs(t, func(t *testing.T) {
		var mu sync.Mutex
		var ranges [][2]int
		For(math.MaxInt, func(lo, hi int) {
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
		For(n, func(lo, hi int) { t.Errorf("n=%d: got [%d, %d)", n, lo, hi) })
	}
	Do()
}

func TestHeavyItemsAllRunAtOnce(t *testing.T) {
	for _, procs := range []int{2, 3, 8} {
		setProcs(t, procs)
		for range 3 { // by the watchdog first, then by the history
			budgetIsWhole(t)
			var arrived atomic.Int32
			met := Map(indices(procs), func(int) bool {
				arrived.Add(1)
				return eventually(func() bool { return int(arrived.Load()) == procs })
			})
			if slices.Contains(met, false) {
				t.Fatalf("%d items did not all run at once", procs)
			}
		}
	}
}

// A thief that gave up too soon would leave items behind a slow chunk, with a processor idle.
func TestAThiefFindsItemsThatAreOnTheMove(t *testing.T) {
	const thieves = 4
	setProcs(t, thieves)
	j := &job{lead: span{hi: 1, task: yieldingTask{}}, spans: generate(thieves, func(int) *span { return new(span) })}
	// Nobody claims the one item, so it is always there to be stolen.
	var wg sync.WaitGroup
	for _, own := range j.spans {
		wg.Go(func() {
			for range 2000 {
				if !own.hasItems() && !j.steal(own) {
					t.Error("a thief found nothing")
					return
				}
				runtime.Gosched()
			}
		})
	}
	wg.Wait()
}

// A yieldingTask lets others run in the middle of a split.
type yieldingTask struct{ rangeTask }

func (t yieldingTask) fork(int) task { runtime.Gosched(); return t }

func TestNothingWaitsBehindASlowFirstItem(t *testing.T) {
	setProcs(t, 2)
	const n = 10_000
	var done atomic.Int32
	Map(indices(n), func(i int) int32 {
		if i == 0 && !eventually(func() bool { return done.Load() == n-1 }) {
			t.Errorf("only %d other items ran", done.Load())
		}
		return done.Add(1)
	})
}

func TestACostlyEndIsNeverClaimedWhole(t *testing.T) {
	setProcs(t, 2)
	const n, costly = 100_000, 1000
	For(n, func(lo, hi int) {
		if taken := hi - max(lo, n-costly); taken > costly/2+1 {
			t.Errorf("[%d, %d) holds %d of the last %d items", lo, hi, taken, costly)
		}
	})
}

// The cluster lies where a chunk sized on cheap items swallows it: in the
// caller's share or a helper's, of a job that is short or long without it.
func TestCostlyNeighboursAmongCheapItemsAreShared(t *testing.T) {
	setProcs(t, 2)
	const costly = 40
	for name, call := range map[string]func(s []int, visit func(int)){
		"Map":       func(s []int, visit func(int)) { Map(s, func(i int) int { visit(i); return 0 }) },
		"Filter":    func(s []int, visit func(int)) { Filter(s, func(i int) bool { visit(i); return true }) },
		"IndexFunc": func(s []int, visit func(int)) { IndexFunc(s, func(i int) bool { visit(i); return false }) },
		"Scan":      func(s []int, visit func(int)) { Scan(s, func(_, i int) int { visit(i); return 0 }) },
		"Do": func(s []int, visit func(int)) {
			Do(generate(len(s), func(i int) func() { return func() { visit(i) } })...)
		},
	} {
		for _, c := range [][2]int{{3000, 700}, {200_000, 30_000}, {200_000, 150_000}} {
			budgetIsWhole(t)
			n, first := c[0], c[1]
			var running atomic.Int32
			var met atomic.Bool
			call(indices(n), func(i int) {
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
	setProcs(t, 2)
	budgetIsWhole(t)
	helpers.Add(1) // another call's
	var second atomic.Bool
	Do(func() {
		compute(5 * watchdogDelay)
		if second.Load() {
			t.Error("a helper started beyond the budget")
		}
		helpers.Add(-1)
		if !eventually(second.Load) {
			t.Error("the watchdog gave up")
		}
	}, func() { second.Store(true) })
}

func TestAWaitingCallerLendsItsProcessor(t *testing.T) {
	setProcs(t, 2)
	var nested, last atomic.Bool
	Do(func() { eventually(nested.Load) }, func() {
		nested.Store(true)
		Do(func() {
			if !eventually(last.Load) {
				t.Error("the helper's own call got no help")
			}
		}, func() { last.Store(true) })
	})
}

func TestNestedAndConcurrentCallsShareOneBudget(t *testing.T) {
	const procs, callers, fan = 4, 6, 6
	setProcs(t, procs)
	var running, leaves atomic.Int32
	var tree func(depth int)
	tree = func(depth int) {
		if depth > 0 {
			Map(indices(fan), func(int) int { tree(depth - 1); return 0 })
			return
		}
		if n := running.Add(1); n > callers+helpersPerProc*procs {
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
	atProcs(t, func(t *testing.T) {
		before := runtime.NumGoroutine()
		for range 20 {
			For(200, func(lo, hi int) { compute(time.Duration(hi-lo) * 2 * time.Microsecond) })
		}
		if !eventually(func() bool { return runtime.NumGoroutine() <= before }) {
			t.Fatalf("%d goroutines, from %d", runtime.NumGoroutine(), before)
		}
		budgetIsWhole(t)
	})
}

func TestCallsWorkInAndOutOfASynctestBubble(t *testing.T) {
	setProcs(t, 4)
	check := func(t *testing.T, pause time.Duration) {
		got := Map(indices(50), func(i int) int { time.Sleep(pause); return i })
		if !slices.Equal(got, indices(50)) {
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
	"For":       func(s []int, hook func()) { For(len(s), func(int, int) { hook() }) },
	"Do":        func(s []int, hook func()) { Do(slices.Repeat([]func(){hook}, len(s))...) },
	"Map":       func(s []int, hook func()) { Map(s, func(int) int { hook(); return 0 }) },
	"Filter":    func(s []int, hook func()) { Filter(s, func(int) bool { hook(); return true }) },
	"IndexFunc": func(s []int, hook func()) { IndexFunc(s, func(int) bool { hook(); return false }) },
	"Reduce": func(s []int, hook func()) {
		Reduce(s, func([]int) int { hook(); return 0 }, func(int, int) int { hook(); return 0 })
	},
	"Scan":           func(s []int, hook func()) { Scan(append(s, 0), func(int, int) int { hook(); return 0 }) },
	"SortBy":         func(s []int, hook func()) { SortBy(s, func(x int) int { hook(); return x }) },
	"SortFunc":       func(s []int, hook func()) { SortFunc(append(s, 0), func(a, b int) int { hook(); return a - b }) },
	"SortStableFunc": func(s []int, hook func()) { SortStableFunc(append(s, 0), func(a, b int) int { hook(); return a - b }) },
}

// failAt makes call's hook number k call fail, and checks that the call joined.
// It reports whether there were that many.
func failAt(t *testing.T, call func([]int, func()), n int, k int32, fail func()) (panicked any, exited, reached bool) {
	t.Helper()
	var count, running atomic.Int32
	panicked, exited = outcome(func() {
		call(seeded(1).Perm(n), func() {
			running.Add(1)
			defer running.Add(-1)
			compute(3 * time.Microsecond)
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

var errBroken = errors.New("broken")

func breakDown() { panic(errBroken) }

func TestPanicAndGoexitReachTheCallerAfterTheJoin(t *testing.T) {
	atProcs(t, func(t *testing.T) {
		for name, call := range calls {
			for _, c := range [][2]int{{1, 1}, {3, 2}, {300, 1}, {300, 9}, {300, 200}, {300, 310}, {300, 1500}} {
				n, k := c[0], int32(c[1])
				v, _, reached := failAt(t, call, n, k, breakDown)
				p, ok := v.(*PanicError)
				if ok != reached || ok && (p.Value != errBroken || !strings.Contains(string(p.Stack), "breakDown")) {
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
	setProcs(t, 2)
	nothing := func() {}
	for name, c := range map[string]struct {
		caller, helper func()
		panics         bool
	}{
		"helper exits":                {nothing, runtime.Goexit, false},
		"both exit":                   {runtime.Goexit, runtime.Goexit, false},
		"helper panics":               {nothing, breakDown, true},
		"both panic":                  {breakDown, breakDown, true},
		"caller exits, helper panics": {runtime.Goexit, breakDown, true},
		"caller panics, helper exits": {breakDown, runtime.Goexit, true},
		"nested panic":                {nothing, func() { Do(nothing, breakDown) }, true},
	} {
		var begun atomic.Int32
		meet := func() { begun.Add(1); eventually(func() bool { return begun.Load() == 2 }) }
		v, exited := outcome(func() {
			Do(func() { meet(); c.caller() }, func() { meet(); c.helper() })
		})
		if p, ok := v.(*PanicError); ok != c.panics || exited == c.panics || ok && p.Value != errBroken {
			t.Errorf("%s: exited is %v and the panic %v", name, exited, v)
		}
	}
	budgetIsWhole(t)
}

func TestAPanicStopsFurtherChunks(t *testing.T) {
	setProcs(t, 2)
	var begun, helped atomic.Bool
	var late atomic.Int32
	outcome(func() {
		For(1000, func(lo, _ int) {
			switch {
			case lo == 0:
				eventually(func() bool { return helped.Load() && helpers.Load() == 0 })
			case begun.CompareAndSwap(false, true):
				helped.Store(true)
				breakDown()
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
		"body in For":           func() { For(0, nil) },
		"function in Do":        func() { Do(func() { t.Error("Do began") }, nil) },
		"fn in Map":             func() { Map[int, int](none, nil) },
		"keep in Filter":        func() { Filter(none, nil) },
		"match in IndexFunc":    func() { IndexFunc(none, nil) },
		"fold in Reduce":        func() { Reduce(none, nil, func(a, _ int) int { return a }) },
		"merge in Reduce":       func() { Reduce(none, Sum, nil) },
		"op in Scan":            func() { Scan(none, nil) },
		"key in SortBy":         func() { SortBy[[]int, int, int](none, nil) },
		"cmp in SortFunc":       func() { SortFunc(none, nil) },
		"cmp in SortStableFunc": func() { SortStableFunc(none, nil) },
	} {
		if v, _ := outcome(call); v != "par: nil "+want {
			t.Errorf("%s: recovered %v", want, v)
		}
	}
}
