package tests

import (
	"context"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stride-go/stride"
)

// medianOf runs a job in virtual time, and returns the median of what it measures. Pauses are jittered, so runs differ.
func medianOf(t *testing.T, runs int, job func(t *testing.T, r *rand.Rand) float64) float64 {
	t.Helper()
	results := make([]float64, runs)
	for seed := range results {
		synctest.Test(t, func(t *testing.T) { results[seed] = job(t, rand.New(rand.NewPCG(uint64(seed), 0))) })
	}
	slices.Sort(results)
	return results[runs/2]
}

func (s *service) refusedShare() float64 { return 1 - float64(s.done)/float64(s.tries) }

// perSecond is a service that takes so many tries a second, and a burst of them after a rest.
func perSecond(rate, burst float64, takes time.Duration) *service {
	used, at := 0.0, time.Duration(0)
	return &service{takes: takes, admits: func(_ int, now time.Duration) bool {
		used, at = max(0, used-rate*(now-at).Seconds()), now
		if used+1 > burst {
			return false
		}
		used++
		return true
	}}
}

func TestLimitersThatShareACapDoNotOutbidEachOther(t *testing.T) {
	share := medianOf(t, 3, func(t *testing.T, _ *rand.Rand) float64 {
		s := slots(16, 300*ms, one)
		var fleet sync.WaitGroup
		for range 3 {
			fleet.Go(func() {
				if err := stride.Each(t.Context(), upTo(4000), func(ctx context.Context, i int) error {
					time.Sleep(rand.N(5 * ms)) // On the way there, another may take the slot.
					return s.try(ctx, i)
				}); err != nil {
					t.Error(err)
				}
			})
		}
		fleet.Wait()
		return s.refusedShare()
	})
	wantBetween(t, "share refused", share, 0, 0.3)
}

func TestRetriesDoNotStayInStepWithABrokenBackend(t *testing.T) {
	most := medianOf(t, 3, func(t *testing.T, _ *rand.Rand) float64 {
		broken, tries := false, make([]int, 1000)
		s := &service{takes: time.Second, admits: func(i int, _ time.Duration) bool {
			tries[i]++
			broken = !broken
			return !broken
		}}
		wantErr(t, stride.Each(t.Context(), upTo(len(tries)), s.try, stride.Workers(4)), nil)
		return float64(slices.Max(tries))
	})
	wantBetween(t, "the most tries of an item, of which chance would give 11", most, 2, 10)
}

// The last items are left out, since their own pauses decide when they end.
func TestABrokenBackendDoesNotLeaveTheHealthyOneIdle(t *testing.T) {
	const items, room, takes = 4000, 20, 200 * ms
	speed := medianOf(t, 9, func(t *testing.T, _ *rand.Rand) float64 {
		var tries, done atomic.Int64
		var took time.Duration
		healthy, began := make(chan struct{}, room), time.Now()
		wantErr(t, stride.Each(t.Context(), upTo(items+100), func(_ context.Context, i int) error {
			time.Sleep(time.Duration(100+i*37%400) * time.Microsecond)
			if tries.Add(1)%2 == 0 {
				return stride.Overloaded(errBusy, 0)
			}
			healthy <- struct{}{}
			time.Sleep(takes)
			<-healthy
			if done.Add(1) == items {
				took = time.Since(began)
			}
			return nil
		}), nil)
		return (items * takes / room).Seconds() / took.Seconds()
	})
	wantBetween(t, "share of the best speed", speed, 0.88, 1)
}

func TestUnderACapOnTheRateFewTriesAreRefused(t *testing.T) {
	share := medianOf(t, 3, func(t *testing.T, _ *rand.Rand) float64 {
		s := perSecond(10, 300, 5*time.Second)
		wantErr(t, stride.Each(t.Context(), upTo(4000), s.try), nil)
		wantBetween(t, "time, of which the cap takes 370 s", s.lastSuccess, 0, 420*time.Second)
		return s.refusedShare()
	})
	wantBetween(t, "share refused", share, 0, 0.2)
}

func TestQuickTasksFindASlowRateInFewTries(t *testing.T) {
	refusals := medianOf(t, 5, func(t *testing.T, _ *rand.Rand) float64 {
		s := perSecond(1, 1, ms)
		wantErr(t, stride.Each(t.Context(), upTo(90), s.try), nil)
		return float64(s.tries - s.done)
	})
	wantBetween(t, "refusals", refusals, 0, 300)
}

func TestAnIdleLimiterIsNotSlowedByACallerThatIsAlwaysRefused(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l, bad := new(stride.Limiter), closedBetween(0, time.Hour)
		for range 30 {
			began := time.Now()
			wantErr(t, l.Do(t.Context(), func(ctx context.Context) error { return nap(ctx, 10*ms) }), nil)
			wantBetween(t, "time of a good call", time.Since(began), 0, time.Second)
			wantMatch(t, l.Do(t.Context(), func(ctx context.Context) error { return bad.try(ctx, 0) }), errBusy)
			time.Sleep(time.Second)
		}
	})
}

// The items' own pauses cost minutes here, but the limit must not sink. Patience would run out by chance now and then.
func TestMoreStraysThanSuccessesDoNotStallAJob(t *testing.T) {
	for _, share := range []float64{0.6, 0.8} {
		took := medianOf(t, 5, func(t *testing.T, r *rand.Rand) float64 {
			s := &service{takes: time.Second, admits: func(int, time.Duration) bool { return r.Float64() > share }}
			wantErr(t, stride.Each(t.Context(), upTo(2000), s.try, stride.Patience(time.Hour)), nil)
			return s.lastSuccess.Seconds()
		})
		wantBetween(t, "seconds, where one at a time takes 2,500", took, 0, 700)
	}
}

// A large item is the first to find a quota short, while small ones still fit.
func TestAFewSuccessesAreNoEvidenceAgainstAnItem(t *testing.T) {
	for workers, takes := range map[int]time.Duration{3: 2 * time.Second, 32: 5 * time.Second} {
		synctest.Test(t, func(t *testing.T) {
			s := &service{takes: takes, admits: func(i int, now time.Duration) bool { return i != 4 || now > 20*time.Second+takes }}
			wantErr(t, stride.Each(t.Context(), upTo(50*workers), s.try, stride.Workers(workers)), nil)
		})
	}
}

// Each wait is just enough for the large item, and the small ones that start beside it arrive sooner.
func TestALargeItemIsNotBlamedWhenSmallOnesTakeWhatItWaitedFor(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var mu sync.Mutex
		var lastSmall time.Time
		wantErr(t, stride.Each(t.Context(), upTo(500), func(ctx context.Context, i int) error {
			if i == 20 {
				time.Sleep(10 * ms)
			}
			mu.Lock()
			crowded := time.Since(lastSmall) < time.Second
			if i != 20 {
				lastSmall = time.Now()
			}
			mu.Unlock()
			if i == 20 && crowded {
				return stride.Overloaded(errBusy, time.Second)
			}
			return nap(ctx, 100*ms)
		}, stride.Workers(4)), nil)
	})
}

// Another item has needed a second try, and little has succeeded since, so rule 5 does not apply.
func TestTimeWithoutASuccessIsNoEvidenceAgainstAnItem(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		tries := map[int]int{}
		s := &service{takes: 10 * ms, admits: func(i int, now time.Duration) bool {
			tries[i]++
			return i > 1 && now < 20*time.Second || i == 1 && tries[i] > 1 || i == 0 && now > 30*time.Minute
		}}
		wantErr(t, stride.Each(t.Context(), upTo(200), s.try, stride.Workers(1), stride.Patience(time.Hour)), nil)
	})
}

// A request cannot be tried while it pauses, so it may miss a few of the moments at which a quota opens.
func TestARequestThatMissesAFewTurnsIsNotBlamed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		tries, l := map[int]int{}, stride.NewLimiter(stride.Fixed(4))
		s := &service{takes: 40 * time.Second, admits: func(i int, now time.Duration) bool {
			tries[i]++
			return i != 5 && tries[i] > 1 || now > 6*time.Minute
		}}
		wantErr(t, stride.Each(t.Context(), upTo(60), func(ctx context.Context, i int) error {
			return l.Do(ctx, func(ctx context.Context) error { return s.try(ctx, i) })
		}, stride.Workers(4), stride.Patience(2*time.Minute)), nil)
	})
}

func TestABadRequestDoesNotTakeEveryProbe(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := stride.NewLimiter(stride.Fixed(4))
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		err := stride.Each(ctx, []bool{true, false}, func(ctx context.Context, bad bool) error {
			if bad {
				for ctx.Err() == nil { // A good request's success lets rule 5 end each of these.
					_ = l.Do(ctx, func(context.Context) error { time.Sleep(10 * ms); return stride.Overloaded(errBusy, 0) })
				}
				return ctx.Err()
			}
			defer cancel()
			for range 20 {
				time.Sleep(90 * time.Second) // by which time probes are 10 s apart
				began := time.Now()
				wantErr(t, l.Do(ctx, func(context.Context) error { return nil }), nil)
				wantBetween(t, "wait of a good request", time.Since(began), 0, 21*time.Second)
			}
			return nil
		}, stride.Workers(2), stride.Patience(time.Hour))
		wantMatch(t, err, context.Canceled)
	})
}

func TestAFirstWaveThatTimesOutIsNotSentAgain(t *testing.T) {
	late := medianOf(t, 9, func(t *testing.T, _ *rand.Rand) float64 {
		var running, late atomic.Int64
		wantErr(t, stride.Each(t.Context(), upTo(200), func(context.Context, int) error {
			defer running.Add(-1)
			running.Add(1)
			time.Sleep(ms)
			takes := time.Duration(running.Load()) * 3 * time.Second
			time.Sleep(min(takes, 30*time.Second))
			if takes > 30*time.Second {
				late.Add(1)
				return stride.Overloaded(errBusy, 0)
			}
			return nil
		}), nil)
		return float64(late.Load())
	})
	wantBetween(t, "tries that timed out, of which a second wave would make about 100", late, 1, 85)
}
