package tests

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stride-go/stride"
)

const ms = time.Millisecond

// A service takes the tries that admits lets in, for some time each, and refuses the others after 10 ms.
type service struct {
	takes  time.Duration
	admits func(item int, now time.Duration) bool // called one at a time
	leaves func(item int)                         // likewise; may be nil

	mu          sync.Mutex
	began       time.Time
	tries, done int
	lastSuccess time.Duration
}

func (s *service) try(ctx context.Context, i int) error {
	s.mu.Lock()
	s.tries++
	if s.tries == 1 {
		s.began = time.Now()
	}
	admitted := s.admits(i, time.Since(s.began))
	s.mu.Unlock()
	if !admitted {
		time.Sleep(10 * ms)
		return stride.Overloaded(errBusy, 0)
	}
	err := nap(ctx, s.takes+s.takes*time.Duration(i*37%20)/40)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.done, s.lastSuccess = s.done+1, time.Since(s.began)
	if s.leaves != nil {
		s.leaves(i)
	}
	return err
}

// slots is a service with room for so much weight at once.
func slots(room int, takes time.Duration, weight func(int) int) *service {
	return &service{takes: takes, leaves: func(i int) { room += weight(i) }, admits: func(i int, _ time.Duration) bool {
		if weight(i) > room {
			return false
		}
		room -= weight(i)
		return true
	}}
}

func one(int) int { return 1 }

func closedBetween(from, until time.Duration) *service {
	return &service{takes: 100 * ms, admits: func(_ int, now time.Duration) bool { return now < from || now >= until }}
}

func TestOutageCostsNoItemAndLittleTime(t *testing.T) {
	forEveryCall(t, func(t *testing.T, c joiningCall) {
		s := closedBetween(time.Second, 61*time.Second)
		wantErr(t, c.run(t.Context(), 400, s.try, stride.MaxWorkers(10)), nil)
		wantBetween(t, "time", s.lastSuccess, 0, 78*time.Second)
		wantBetween(t, "refusals", s.tries-s.done, 0, 120)
	})
}

func TestOutageLeavesTheLimitAboutAsItWas(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l, s := stride.NewLimiter(stride.Bounds{Max: 16}), closedBetween(5*time.Second, time.Minute)
		time.AfterFunc(50*time.Second, func() {
			wantBetween(t, "Limit", l.Stats().Limit, 12, 16)
			wantEqual(t, "Reason", l.Stats().Reason, "every try is refused; 1m15s left, probing one at a time")
		})
		wantErr(t, stride.Each(t.Context(), upTo(2000), s.try, stride.WithLimiter(l)), nil)
	})
}

func TestSlowTasksInFewSlotsCostNoItem(t *testing.T) {
	for _, workers := range []int{0, 16} {
		for _, items := range []int{3, 30} {
			synctest.Test(t, func(t *testing.T) {
				s := slots(2, 10*time.Minute, one)
				wantErr(t, stride.Each(t.Context(), upTo(items), s.try, stride.Workers(workers)), nil)
				wantBetween(t, "time", s.lastSuccess, 0, time.Duration(items/2+1)*15*time.Minute)
			})
		}
	}
}

func TestALargeItemAmongSmallOnesIsNotLost(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := slots(10, time.Second, func(i int) int { return map[int]int{200: 9}[i] + 1 })
		wantErr(t, stride.Each(t.Context(), upTo(1000), s.try), nil)
		wantBetween(t, "time, of which 124 s are work", s.lastSuccess, 0, 240*time.Second)
	})
}

func TestStrictSlowRateCostsNoItem(t *testing.T) {
	for _, gap := range []time.Duration{20 * ms, time.Second, 10 * time.Second} {
		took := medianOf(t, 5, func(t *testing.T, _ *rand.Rand) float64 {
			next := time.Duration(0)
			s := &service{takes: 200 * ms, admits: func(_ int, now time.Duration) bool {
				if now < next {
					return false
				}
				next = now + gap
				return true
			}}
			wantErr(t, stride.Each(t.Context(), upTo(500), s.try), nil)
			return s.lastSuccess.Seconds()
		})
		wantBetween(t, "seconds", took, 0, 1000*gap.Seconds()+30)
	}
}

func TestBadItemsSlowNoOthers(t *testing.T) {
	for seed := range uint64(5) {
		synctest.Test(t, func(t *testing.T) {
			bad := rand.New(rand.NewPCG(seed, 0)).Perm(3000)
			s := &service{takes: time.Second, admits: func(i int, _ time.Duration) bool { return bad[i] >= 100 }}
			wantEqual(t, "failures", len(stride.Failures(stride.Each(t.Context(), upTo(3000), s.try, stride.KeepGoing()))), 100)
			wantBetween(t, "the good items' time, of which 14 s are work", s.lastSuccess, 0, 25*time.Second)
		})
	}
}

// No pace makes their refusals fewer, so taking them for a quota would slow the job without end.
func TestMostlyBadItemsAreNotTakenForAQuota(t *testing.T) {
	for _, every := range []int{2, 4} {
		times := make([]time.Duration, 9)
		for run := range times {
			synctest.Test(t, func(t *testing.T) {
				s := &service{takes: 10 * ms, admits: func(i int, _ time.Duration) bool { return i%every == 0 }}
				wantEqual(t, "failures", len(stride.Failures(stride.Each(t.Context(), upTo(200), s.try, stride.KeepGoing()))), 200-200/every)
				times[run] = s.lastSuccess
			})
		}
		slices.Sort(times)
		wantBetween(t, "the good items' median time", times[len(times)/2], 0, time.Minute)
	}
}

func TestEveryItemMayNeedAFewTries(t *testing.T) {
	forEveryCall(t, func(t *testing.T, c joiningCall) {
		tries := map[int]int{}
		s := &service{takes: ms, admits: func(i int, _ time.Duration) bool { tries[i]++; return tries[i] > 2 }}
		wantErr(t, c.run(t.Context(), 200, s.try), nil)
	})
}

func TestDeadDownstreamGetsATenthOfTheTriesAndEndsTheJob(t *testing.T) {
	forEveryCall(t, func(t *testing.T, c joiningCall) {
		s, began, probes := closedBetween(10*time.Second, 24*time.Hour), time.Now(), 0
		time.AfterFunc(129*time.Second, func() {
			s.mu.Lock()
			defer s.mu.Unlock()
			probes = s.tries - s.done
		})
		wantMatch(t, c.run(t.Context(), 1000, s.try, stride.Workers(1), stride.KeepGoing()), errBusy)
		wantBetween(t, "time", time.Since(began), 130*time.Second, 165*time.Second)
		s.mu.Lock()
		defer s.mu.Unlock()
		wantBetween(t, "tries in two minutes, of 960 in health", probes, 5, 95)
	})
}

func TestWithoutASuccessOnlyKeepGoingWaits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began := time.Now()
		err := stride.Each(t.Context(), upTo(500), closedBetween(0, time.Hour).try)
		wantEqual(t, "error", strings.HasPrefix(err.Error(), "gave up after 9 tries in "), true)
		wantBetween(t, "time", time.Since(began), time.Second, 10*time.Second)

		err = stride.Each(t.Context(), upTo(500), closedBetween(0, time.Minute).try, stride.KeepGoing())
		wantBetween(t, "failures", len(stride.Failures(err)), 1, 64)
	})
}

func TestPatienceEndsBeforeTheDeadlineWithTheRefusal(t *testing.T) {
	forEveryCall(t, func(t *testing.T, c joiningCall) {
		ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
		defer cancel()
		began := time.Now()
		wantMatch(t, c.run(ctx, 100, closedBetween(time.Second, time.Hour).try, stride.Workers(2)), errBusy)
		wantBetween(t, "time", time.Since(began), 29*time.Second, 30*time.Second-1)
	})
}

func TestPatienceAppliesToAPoolItsFuturesAndDo(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := closedBetween(0, 10*time.Minute)
		p := stride.NewPool(stride.Patience(time.Hour), stride.OnError(func(e *stride.ItemError) { t.Error(e) }))
		try := func(ctx context.Context) error { return s.try(ctx, 0) }
		poolSubmit(t, p, try, try, try)
		f := stride.Async(t.Context(), p, poolFuture(try))
		wantErr(t, stride.Do(t.Context(), try, stride.Patience(time.Hour)), nil)
		_, err := f.Wait(t.Context())
		wantErr(t, err, nil)
		poolShutdown(t, p)
		wantEqual(t, "done", s.done, 5)
	})
}

func TestTimeoutStartsWithTheTryAndIsAFailure(t *testing.T) {
	forEveryCall(t, func(t *testing.T, c joiningCall) {
		l := stride.NewLimiter(stride.Fixed(1))
		err := c.run(t.Context(), 3, func(ctx context.Context, i int) error {
			if i == 0 {
				time.Sleep(time.Minute) // A late nil is a success.
				return nil
			}
			return nap(ctx, time.Duration(i)*900*ms)
		}, stride.Timeout(time.Second), stride.WithLimiter(l), stride.Rate(rateFunc(func(ctx context.Context) error { return nap(ctx, time.Hour) })))
		wantErr(t, err, context.DeadlineExceeded)
		wantEqual(t, "Succeeded and Failed", [2]uint64{l.Stats().Succeeded, l.Stats().Failed}, [2]uint64{2, 1})
	})
}

func TestRetryIfRepeatsWhatItAcceptsAndLowersNoLimit(t *testing.T) {
	forEveryCall(t, func(t *testing.T, c joiningCall) {
		l := stride.NewLimiter(stride.Bounds{Max: 16})
		tries := make([]atomic.Int64, 300)
		err := c.run(t.Context(), len(tries), func(_ context.Context, i int) error {
			if time.Sleep(time.Second); tries[i].Add(1) < 3 {
				return errBusy
			}
			return map[int]error{7: errBroken}[i]
		}, stride.RetryIf(func(err error) bool { return errors.Is(err, errBusy) }), stride.WithLimiter(l), stride.KeepGoing())
		wantMatch(t, err, errBroken)
		wantEqual(t, "tries of the broken item", tries[7].Load(), 3)
		wantEqual(t, "Succeeded and Limit", [2]int{int(l.Stats().Succeeded), l.Stats().Limit}, [2]int{299, 16})
	})
}

func TestDoTakesTheOptionsOfEach(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var told []error
		var last stride.Progress
		err := stride.Do(t.Context(), func(context.Context) error { explode(); return nil }, stride.Recover(),
			stride.OnError(func(e *stride.ItemError) { told = append(told, e.Err) }), stride.OnProgress(func(p stride.Progress) { last = p }))
		_, recovered := errors.AsType[*stride.PanicError](err)
		wantEqual(t, "recovered", recovered, true)
		wantList(t, "OnError", told, []error{err})
		wantEqual(t, "Progress", last, stride.Progress{Done: 1, Failed: 1, Total: 1, Limit: 1})
		wantErr(t, stride.Do(stoppedContext(t), poolNothing), errStopped)
		forBothEscapes(t, func(escape func()) { _ = stride.Do(t.Context(), func(context.Context) error { escape(); return nil }) })
	})
}

func TestOneEarlyRetryAfterCostsOnlyItsPause(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var tries atomic.Int64
		began := time.Now()
		wantErr(t, stride.Each(t.Context(), upTo(300), func(ctx context.Context, _ int) error {
			if tries.Add(1) == 1 {
				return stride.Overloaded(errBusy, 30*time.Second)
			}
			return nap(ctx, 100*ms)
		}, stride.MaxWorkers(16)), nil)
		wantBetween(t, "time", time.Since(began), 30*time.Second, 36*time.Second)
	})
}

func TestBadItemsCostAtMostOnePatienceEach(t *testing.T) {
	forEverySourceCall(t, func(t *testing.T, c sourceCall) {
		s := &service{takes: 10 * ms, admits: func(i int, _ time.Duration) bool { return i%20 != 10 }}
		wantMatch(t, c.run(t.Context(), stride.FromSlice(upTo(100)), s.try, stride.Workers(1), stride.Buffer(0), stride.KeepGoing()), errBusy)
		wantEqual(t, "done", s.done, 95)
		wantBetween(t, "time", s.lastSuccess, 0, 5*135*time.Second)
	})
}

func TestBadItemsDoNotFillConsumesDefaultBuffer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &service{takes: 10 * ms, admits: func(i int, _ time.Duration) bool { return i%20 != 10 }}
		wantMatch(t, stride.Consume(t.Context(), stride.FromSlice(upTo(400)), s.try, stride.Workers(1), stride.KeepGoing()), errBusy)
		wantEqual(t, "done", s.done, 380)
		wantBetween(t, "time, of which 5 s are work", s.lastSuccess, 0, 10*time.Second)
	})
}

func TestAnItemThatAloneStaysRefusedFailsAfterNine(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &service{takes: 100 * ms, admits: func(i int, _ time.Duration) bool { return i != 20 }}
		err := stride.Each(t.Context(), upTo(1000), s.try, stride.Workers(4))
		wantEqual(t, err.Error(), strings.HasPrefix(err.Error(), "gave up after 9 tries in "), true)
	})
}

func TestRefusalsAtAnyLoadCostNoItemAndLittleTime(t *testing.T) {
	for _, share := range []float64{0.05, 0.3, 0.5} {
		times := make([]time.Duration, 5)
		for seed := range times {
			synctest.Test(t, func(t *testing.T) {
				r := rand.New(rand.NewPCG(uint64(seed), 0))
				s := &service{takes: time.Second, admits: func(int, time.Duration) bool { return r.Float64() > share }}
				wantErr(t, stride.Each(t.Context(), upTo(1000), s.try, stride.MaxWorkers(16)), nil)
				times[seed] = s.lastSuccess
			})
		}
		slices.Sort(times)
		wantBetween(t, "median time, of which 78 s are work", times[len(times)/2], 0, 130*time.Second)
	}
}

func TestUnderACapFewTriesAreRefused(t *testing.T) {
	for _, room := range []int{3, 40} {
		synctest.Test(t, func(t *testing.T) {
			s := slots(room, 100*ms, one)
			wantErr(t, stride.Each(t.Context(), upTo(5000), s.try), nil)
			wantBetween(t, "refusals", s.tries-s.done, 0, 1000)
			wantBetween(t, "time", s.lastSuccess, 0, 5000*170*ms/time.Duration(room))
		})
	}
}

func TestAPoolThatHasHadASuccessOutlastsAnOutage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, p := closedBetween(time.Second, time.Minute), stride.NewPool(stride.Workers(4), stride.OnError(func(e *stride.ItemError) { t.Error(e) }))
		for range 200 {
			poolSubmit(t, p, func(ctx context.Context) error { return s.try(ctx, 0) })
		}
		poolShutdown(t, p)
		wantEqual(t, "done", s.done, 200)
	})
}

func TestAJobSitsOutAnHoursQuota(t *testing.T) {
	forEveryCall(t, func(t *testing.T, c joiningCall) {
		var tries atomic.Int64
		began := time.Now()
		wantErr(t, c.run(t.Context(), 20, func(context.Context, int) error {
			if tries.Add(1) == 10 {
				return stride.Overloaded(errBusy, 50*time.Minute)
			}
			return nil
		}, stride.Workers(1)), nil)
		wantEqual(t, "time", time.Since(began), 50*time.Minute)
	})
}

func TestABadItemEndsItsCallOnABusyLimiter(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := stride.NewLimiter(stride.Fixed(8))
		ctx, stop := context.WithCancel(t.Context())
		var others sync.WaitGroup
		others.Go(func() {
			for ctx.Err() == nil {
				tries := 0
				_ = l.Do(ctx, func(ctx context.Context) error {
					tries++
					if tries == 1 {
						return stride.Overloaded(errBusy, 0)
					}
					return nap(ctx, time.Second)
				})
			}
		})
		time.Sleep(5 * time.Second)
		began := time.Now()
		wantMatch(t, stride.Each(t.Context(), upTo(1), refusing(0), stride.WithLimiter(l)), errBusy)
		wantBetween(t, "time", time.Since(began), 2*time.Minute, 3*time.Minute)
		stop()
		others.Wait()
	})
}

func TestRetriesOfAnErrorDoNotMultiplyAnOutage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := new(stride.Limiter)
		var tries atomic.Int64
		var callers sync.WaitGroup
		for range 1000 {
			callers.Go(func() {
				wantMatch(t, stride.Do(t.Context(), func(context.Context) error { tries.Add(1); time.Sleep(20 * ms); return errBroken },
					stride.WithLimiter(l), stride.RetryIf(func(error) bool { return true })), errBroken)
			})
			time.Sleep(20 * ms)
		}
		callers.Wait()
		wantBetween(t, "tries", tries.Load(), 1000, 1500)
	})
}
