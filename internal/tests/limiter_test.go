package tests

import (
	"context"
	"fmt"
	"runtime"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stride-go/stride"
)

// occupy makes n requests for places of l, in order, and keeps them until release is called.
func occupy(t *testing.T, l *stride.Limiter, n int) (release func()) {
	var holders sync.WaitGroup
	done := make(chan struct{})
	for range n {
		holders.Go(func() {
			wantErr(t, l.Do(context.Background(), func(context.Context) error { <-done; return nil }), nil)
		})
		synctest.Wait()
	}
	return func() { close(done); holders.Wait() }
}

func doItem(ctx context.Context, l *stride.Limiter, fn itemFunc) error {
	return l.Do(ctx, func(ctx context.Context) error { return fn(ctx, 0) })
}

func wantLoad(t *testing.T, l *stride.Limiter, limit, running, waiting int) {
	t.Helper()
	synctest.Wait()
	s := l.Stats()
	wantEqual(t, "Limit, Running and Waiting", [3]int{s.Limit, s.Running, s.Waiting}, [3]int{limit, running, waiting})
}

func TestDoServesInOrderOfArrivalAndSkipsWhoLeft(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := stride.NewLimiter(stride.Fixed(1))
		release := occupy(t, l, 1)
		var order []int
		var callers sync.WaitGroup
		for i := range 9 {
			ctx, want := t.Context(), error(nil)
			if i%4 == 0 {
				ctx, want = stopAfter(t, time.Second), errStopped
			}
			callers.Go(func() {
				wantErr(t, l.Do(ctx, func(context.Context) error { order = append(order, i); return nil }), want)
			})
			synctest.Wait()
		}
		wantLoad(t, l, 1, 1, 9)
		time.Sleep(time.Minute)
		wantLoad(t, l, 1, 1, 6)
		release()
		callers.Wait()
		wantList(t, "order", order, []int{1, 2, 3, 5, 6, 7})
	})
}

func TestDoEndsAsEachDoes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := stride.NewLimiter(stride.Fixed(1))
		var unwanted, refused census
		wantErr(t, doItem(t.Context(), l, succeeding), nil)
		wantErr(t, doItem(t.Context(), l, failingInReverse(1)), errBroken)
		wantErr(t, doItem(stoppedContext(t), l, unwanted.watch(succeeding)), errStopped)
		wantErr(t, doItem(stopAfter(t, time.Second), l, sleeping(time.Hour)), errStopped)
		forBothEscapes(t, func(escape func()) { _ = l.Do(t.Context(), func(context.Context) error { escape(); return nil }) })
		wantMatch(t, stride.Each(t.Context(), upTo(1), func(context.Context, int) error {
			return doItem(t.Context(), l, refused.watch(refusing(0)))
		}), errBusy, stride.ErrOverloaded)
		wantErr(t, doItem(t.Context(), l, succeeding), nil)
		wantErr(t, doItem(stopAfter(t, time.Second), l, refusing(time.Minute)), errStopped)

		wantEqual(t, "tries under a done context", unwanted.started, 0)
		wantEqual(t, "tries of a refused item", refused.started, 9)
		s := l.Stats()
		wantEqual(t, "Succeeded, Failed and Overloaded", [3]uint64{s.Succeeded, s.Failed, s.Overloaded}, [3]uint64{2, 3, 10})
		wantLoad(t, l, 1, 0, 0)
	})
}

func TestFreshLimiterStartsAtGOMAXPROCSWithinItsBounds(t *testing.T) {
	procs := runtime.GOMAXPROCS(0)
	wantEqual(t, "zero value", new(stride.Limiter).Stats().Limit, procs)
	for b, want := range map[stride.Bounds]int{{}: procs, {Max: 1}: 1, {Min: 5000}: 5000, stride.Fixed(7): 7} {
		s := stride.NewLimiter(b).Stats()
		wantEqual(t, b.String(), s, stride.Stats{Limit: want, Reason: s.Reason})
		wantEqual(t, "has a Reason", s.Reason != "", true)
	}
}

func TestFanOutOf32LeavesInOneWave(t *testing.T) {
	forEveryCall(t, func(t *testing.T, c joiningCall) {
		var tasks census
		wantErr(t, c.run(t.Context(), 32, tasks.watch(sleeping(500*time.Millisecond))), nil)
		wantEqual(t, "peak", tasks.peak, 32)
	})
}

func TestStalledLimitGrowsEverMoreSlowlyUpToItsMax(t *testing.T) {
	wave := max(32, runtime.GOMAXPROCS(0))
	synctest.Test(t, func(t *testing.T) {
		l := stride.NewLimiter(stride.Bounds{Max: wave + 5})
		defer occupy(t, l, wave+10)()
		time.Sleep(900 * time.Millisecond)
		for _, steps := range []int{0, 1, 2, 2, 3, 3, 4, 4, 4, 4, 5, 5, 5, 5, 5, 5} { // one for each second
			limit := wave + steps
			wantLoad(t, l, limit, limit, wave+10-limit)
			time.Sleep(time.Second)
		}
	})
}

func TestStalledCallStopsAtTheDefaultCeiling(t *testing.T) {
	forEveryCall(t, func(t *testing.T, c joiningCall) {
		var tasks census
		wantErr(t, c.run(stopAfter(t, 500*time.Hour), defaultCeiling()+50, tasks.watch(sleeping(1000*time.Hour))), errStopped)
		wantEqual(t, "peak", tasks.peak, defaultCeiling())
	})
}

func TestLimitGrowsBeyondTheWaveOnEvidence(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var tasks census
		wantErr(t, stride.Each(t.Context(), upTo(2000), tasks.watch(sleeping(10*time.Millisecond))), nil)
		wantBetween(t, "peak", tasks.peak, 33, defaultCeiling())
	})
}

func TestRefusalsDoNotTakeTheLimitBelowItsMin(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := stride.NewLimiter(stride.Bounds{Min: 3, Max: 6})
		wantMatch(t, stride.Each(t.Context(), upTo(100), func(ctx context.Context, i int) error {
			wantBetween(t, "Limit", l.Stats().Limit, 3, 6)
			time.Sleep(time.Millisecond)
			if i < 50 {
				return nil
			}
			return refusing(0)(ctx, i)
		}, stride.WithLimiter(l), stride.KeepGoing(), stride.Retries(2)), errBusy)
	})
}

func TestSetBoundsAdmitsAtOnceAndLetsRunningTasksFinish(t *testing.T) {
	forEveryCall(t, func(t *testing.T, c joiningCall) {
		l := stride.NewLimiter(stride.Fixed(2))
		var call sync.WaitGroup
		call.Go(func() { wantErr(t, c.run(t.Context(), 20, sleeping(time.Second), stride.WithLimiter(l)), nil) })
		for _, step := range []struct {
			after          time.Duration
			limit, running int
		}{{0, 2, 2}, {0, 6, 6}, {0, 1, 6}, {1500 * time.Millisecond, 1, 1}, {0, 3, 3}} {
			time.Sleep(step.after)
			l.SetBounds(stride.Fixed(step.limit))
			synctest.Wait()
			s := l.Stats()
			wantEqual(t, "Limit and Running", [2]int{s.Limit, s.Running}, [2]int{step.limit, step.running})
		}
		call.Wait()
	})
}

func TestSetBoundsCanSetAFixedLimitFree(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := stride.NewLimiter(stride.Fixed(1))
		defer occupy(t, l, 20)()
		l.SetBounds(stride.Bounds{Max: 12})
		time.Sleep(time.Minute)
		wantLoad(t, l, 12, 12, 8)
	})
}

func TestStatsCountsTheItemsOfACallAsWaiting(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := stride.NewLimiter(stride.Fixed(3))
		var call sync.WaitGroup
		call.Go(func() {
			wantErr(t, stride.Each(t.Context(), upTo(10), sleeping(time.Second), stride.WithLimiter(l)), nil)
		})
		wantLoad(t, l, 3, 3, 7)
		call.Wait()
		wantLoad(t, l, 3, 0, 0)
	})
}

func TestThroughputAndLatencyFollowRecentWork(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := stride.NewLimiter(stride.Fixed(4))
		for _, latency := range []time.Duration{50 * time.Millisecond, 200 * time.Millisecond, 30 * time.Second} {
			wantErr(t, stride.Each(t.Context(), upTo(400), sleeping(latency), stride.WithLimiter(l)), nil)
			s, rate := l.Stats(), 4/latency.Seconds()
			wantEqual(t, "Latency", s.Latency, latency)
			wantBetween(t, fmt.Sprint("Throughput at ", latency), s.Throughput, 0.8*rate, 1.2*rate)
		}
		time.Sleep(time.Hour)
		wantEqual(t, "Throughput when idle", l.Stats().Throughput, 0)
	})
}

func TestOneLimiterWorksInsideAndOutsideBubbles(t *testing.T) {
	l := stride.NewLimiter(stride.Bounds{Max: 4})
	const rounds = 15 // The two clocks are decades apart, and that must not add up.
	for range rounds {
		wantErr(t, stride.Each(t.Context(), upTo(50), succeeding, stride.WithLimiter(l)), nil)
		synctest.Test(t, func(t *testing.T) {
			began := time.Now()
			wantMatch(t, stride.Each(t.Context(), upTo(1), refusing(time.Second), stride.WithLimiter(l), stride.Retries(0)), errBusy)
			wantErr(t, stride.Each(t.Context(), upTo(8), sleeping(time.Second), stride.WithLimiter(l)), nil)
			wantBetween(t, "time for a pause and eight tasks", time.Since(began), 3*time.Second, time.Minute)
		})
	}
	wantEqual(t, "Succeeded", l.Stats().Succeeded, rounds*58)
}

func TestSourceThatWaitsForRoomHearsOfALimitThatFallsAndRises(t *testing.T) {
	forEverySourceCall(t, func(t *testing.T, c sourceCall) {
		l := stride.NewLimiter(stride.Fixed(2))
		time.AfterFunc(time.Second, func() { l.SetBounds(stride.Fixed(1)) })
		time.AfterFunc(time.Minute, func() { l.SetBounds(stride.Fixed(2)) })
		began := time.Now()
		wantErr(t, c.run(t.Context(), stride.FromSlice(upTo(3)), func(ctx context.Context, i int) error {
			if i == 2 {
				wantEqual(t, "start", time.Since(began), time.Minute)
			}
			return nap(ctx, []time.Duration{2 * time.Second, time.Hour, 0}[i])
		}, stride.WithLimiter(l), stride.Buffer(0)), nil)
	})
}

func TestSourceThatWaitsForRoomMakesAStalledLimitGrow(t *testing.T) {
	forEverySourceCall(t, func(t *testing.T, c sourceCall) {
		l := stride.NewLimiter(stride.Fixed(2))
		time.AfterFunc(time.Second, func() { l.SetBounds(stride.Fixed(1)) })
		time.AfterFunc(time.Minute, func() { l.SetBounds(stride.Bounds{Max: 2}) })
		began := time.Now()
		wantErr(t, c.run(t.Context(), stride.FromSlice(upTo(3)), func(ctx context.Context, i int) error {
			if i == 2 {
				wantBetween(t, "start", time.Since(began), time.Minute, 2*time.Minute)
			}
			return nap(ctx, []time.Duration{2 * time.Second, time.Hour, 0}[i])
		}, stride.WithLimiter(l), stride.Buffer(0)), nil)
	})
}

// Without a buffer, the only item that waits is the one in the source's hands.
func TestLimitGrowsForASourceWhoseItemsHaveKeys(t *testing.T) {
	const n = 100
	itself := func(i int) int { return i }
	for name, byKey := range map[string]stride.Option{"SerialBy": stride.SerialBy(itself), "PerKey": stride.PerKey(itself, stride.Fixed(1))} {
		bubble(t, name, func(t *testing.T) {
			began := time.Now()
			wantErr(t, stride.Consume(t.Context(), stride.FromSlice(upTo(n)), sleeping(time.Hour), byKey, stride.Buffer(0)), nil)
			wantBetween(t, "time for tasks of an hour", time.Since(began), time.Hour, 3*time.Hour)
		})
	}
}
