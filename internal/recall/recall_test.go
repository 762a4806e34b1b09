package recall_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stride-go/stride"
	"github.com/stride-go/stride/internal/engine"
	"github.com/stride-go/stride/internal/recall"
	"github.com/stride-go/stride/internal/retry"
	"github.com/stride-go/stride/internal/shape"
	"github.com/stride-go/stride/internal/sizing"
)

const ms = time.Millisecond

// A backend takes calls of so many items, and answers a try that meets the given load.
type backend struct {
	items  int
	answer func(load float64) (time.Duration, error)
}

func thrashing(best float64, unloaded time.Duration) func(float64) (time.Duration, error) {
	return func(load float64) (time.Duration, error) {
		return time.Duration(float64(unloaded) * (1 + load*load/(best*best))), nil
	}
}

var (
	roomy    = backend{200, func(float64) (time.Duration, error) { return 20 * ms, nil }}
	pages    = backend{60, thrashing(4, ms)}
	fragile  = backend{200, thrashing(8, 10*ms)}
	refusing = backend{200, func(load float64) (time.Duration, error) {
		if load > 20 {
			return ms, stride.Overloaded(errors.New("busy"), 0)
		}
		return 20 * ms, nil
	}}
)

// each makes one call from site, which unlike the program's own works in a bubble. It returns the time that it took.
func each(t *testing.T, site *recall.Site, items int, task func() error) time.Duration {
	began := time.Now()
	cfg := &engine.Config{Site: site, Buffer: -1, Policy: retry.Policy{Retries: retry.Default, Many: true}}
	if err := shape.Each(t.Context(), cfg, make([]int, items), func(context.Context, int) error { return task() }); err != nil {
		t.Error(err)
	}
	return time.Since(began)
}

func (b backend) call(t *testing.T, site *recall.Site) time.Duration {
	var load atomic.Int64
	return each(t, site, b.items, func() error {
		took, err := b.answer(float64(load.Add(1)))
		time.Sleep(took + rand.N(took/20))
		load.Add(-1)
		return err
	})
}

func (b backend) mean(t *testing.T, site *recall.Site, calls int) (sum time.Duration) {
	for range calls {
		sum += b.call(t, site)
	}
	return sum / time.Duration(calls)
}

func TestRepeatedCallsApproachTheBestCount(t *testing.T) {
	for name, tt := range map[string]struct {
		backend
		most time.Duration
	}{
		"more than a fresh start":  {roomy, 23 * ms},
		"fewer than a fresh start": {pages, 38 * ms}, // Four workers take 31 ms.
	} {
		synctest.Test(t, func(t *testing.T) {
			site := new(recall.Site)
			tt.mean(t, site, 8)
			if got := tt.mean(t, site, 50); got > tt.most {
				t.Errorf("%s: a call takes %v, want %v at most", name, got, tt.most)
			}
		})
	}
}

func TestCallsSideBySideLearnAndShareNoPlaces(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		site := new(recall.Site)
		var callers sync.WaitGroup
		for range 8 {
			callers.Go(func() {
				roomy.mean(t, site, 8)
				if got := roomy.mean(t, site, 10); got > 28*ms {
					t.Errorf("a call takes %v", got)
				}
			})
		}
		callers.Wait()
	})
}

func TestWrapperDoesNoWorseThanAFreshStart(t *testing.T) {
	for name, other := range map[string]backend{"fragile": fragile, "pages": pages, "refusing": refusing} {
		for _, run := range []int{1, 6} {
			synctest.Test(t, func(t *testing.T) {
				const calls = 24 // on each side, since the pauses after refusals make one call differ by a seventh
				turns := calls / run
				site := new(recall.Site)
				var sums [2]time.Duration
				for turn := -2; turn < turns; turn++ {
					for i, b := range []backend{roomy, other} {
						if took := b.mean(t, site, run); turn >= 0 {
							sums[i] += took
						}
					}
				}
				for i, b := range []backend{roomy, other} {
					got, fresh := sums[i]/time.Duration(turns), b.mean(t, nil, calls)
					t.Logf("%s, %d in a row: backend %d takes %v, and %v afresh", name, run, i, got, fresh)
					if got > fresh+fresh/5 {
						t.Error("that is worse")
					}
				}
			})
		}
	}
}

// One noisy call finds a limit far from that of the next, which must not pass for unlike work.
func TestUnevenLatenciesDoNotEndTheRemembering(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		site, calls := new(recall.Site), 0
		uneven := backend{200, func(float64) (time.Duration, error) {
			return 20*ms + rand.N(time.Duration(1+calls%5)*5*ms), nil
		}}
		var last time.Duration
		for ; calls <= 60; calls++ {
			last = uneven.call(t, site)
		}
		if last > 30*ms {
			t.Errorf("the last call took %v, where 26ms is possible", last)
		}
	})
}

func TestCallsThatFitFindOutThatFewerHaveBecomeQuicker(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		site := new(recall.Site)
		backend{60, func(float64) (time.Duration, error) { return 100 * ms, nil }}.mean(t, site, 8)
		// All tries of a wave slow each other down alike, so one call at one load shows nothing.
		call := func() time.Duration {
			var load atomic.Int64
			return each(t, site, 60, func() error {
				load.Add(1)
				time.Sleep(ms / 10)
				took, _ := thrashing(4, ms/2)(float64(load.Load()))
				time.Sleep(took)
				load.Add(-1)
				return nil
			})
		}
		for range 30 {
			call()
		}
		if last := call(); last > 30*ms {
			t.Errorf("the last call took %v, where four workers take 17ms", last)
		}
	})
}

func TestTasksThatWaitForOneAnotherSoonPassALowStart(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		site := new(recall.Site)
		pages.mean(t, site, 10)
		var arrived sync.WaitGroup
		arrived.Add(sizing.Wave)
		if took := each(t, site, sizing.Wave, func() error { arrived.Done(); arrived.Wait(); return nil }); took > 2*time.Second {
			t.Errorf("they met after %v", took)
		}
	})
}

func TestLessonFades(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		site := new(recall.Site)
		fresh := roomy.call(t, site)
		roomy.mean(t, site, 5)
		time.Sleep(10 * time.Minute)
		if got := roomy.call(t, site); got < fresh*3/4 {
			t.Errorf("the call took %v, and the first %v", got, fresh)
		}
	})
}

// peak makes a call from one place in the program, and returns how many tasks had started when the first ended.
func peak(t *testing.T) int {
	var started, first atomic.Int64
	err := stride.Each(t.Context(), make([]int, 200), func(context.Context, int) error {
		started.Add(1)
		time.Sleep(20 * ms)
		first.CompareAndSwap(0, started.Load())
		return nil
	})
	if err != nil {
		t.Error(err)
	}
	return int(first.Load())
}

func TestEachRemembersItsPlaceButNotInABubble(t *testing.T) {
	var fresh int
	synctest.Test(t, func(t *testing.T) { fresh = peak(t) })
	for calls := 0; peak(t) <= max(fresh, sizing.Wave); calls++ {
		if calls == 200 {
			t.Fatal("no call has started with more than the first")
		}
	}
	synctest.Test(t, func(t *testing.T) {
		for range 5 {
			if got := peak(t); got > fresh+fresh/2 {
				t.Errorf("a call in a bubble started %d at once, and the first %d", got, fresh)
			}
		}
	})
}

func TestFindingASiteAllocatesNothing(t *testing.T) {
	fn := func() {}
	if allocs := testing.AllocsPerRun(100, func() { recall.For(fn) }); allocs != 0 {
		t.Errorf("%v allocations", allocs)
	}
}
