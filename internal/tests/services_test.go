package tests

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stride-go/stride"
)

// takePlace holds a place of l for a second. It needs a bubble.
func takePlace(t *testing.T, l *stride.Limiter) {
	go func() { wantErr(t, doItem(t.Context(), l, sleeping(time.Second)), nil) }()
	synctest.Wait()
}

func TestWaitersGoByPriorityAndThenInOrder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		type waiter struct{ priority, number int }
		l, r := stride.NewLimiter(stride.Fixed(1)), rand.New(rand.NewPCG(1, 0))
		takePlace(t, l)
		var want, got []waiter
		var all sync.WaitGroup
		for number := range crowd(20_000) {
			w := waiter{r.IntN(2000) - 1000, number}
			want = append(want, w)
			all.Go(func() {
				wantErr(t, l.Do(stride.WithPriority(t.Context(), w.priority), func(context.Context) error { got = append(got, w); return nil }), nil)
			})
			synctest.Wait()
		}
		all.Wait()
		slices.SortStableFunc(want, func(a, b waiter) int { return b.priority - a.priority })
		wantEqual(t, "in order", slices.Equal(got, want), true)
	})
}

func TestPriorityHoldsForCallsAndWhatIsNestedInThem(t *testing.T) {
	forEveryCall(t, func(t *testing.T, c joiningCall) {
		for _, nested := range []bool{false, true} {
			l, began := stride.NewLimiter(stride.Fixed(1)), time.Now()
			takePlace(t, l)
			lower := poolStart(func() error { return stride.Each(t.Context(), upTo(10), sleeping(time.Minute), stride.WithLimiter(l)) })
			synctest.Wait()
			task, opt := sleeping(time.Second), stride.WithLimiter(l)
			if nested {
				task, opt = func(ctx context.Context, _ int) error { return doItem(ctx, l, sleeping(time.Second)) }, stride.Workers(3)
			}
			wantErr(t, c.run(stride.WithPriority(t.Context(), 1), 3, task, opt), nil)
			wantBetween(t, "time", time.Since(began), 4*time.Second, 4*time.Second)
			wantErr(t, <-lower, nil)
		}
	})
}

func TestTryDoMakesOneTryAndNeverWaits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l, began := stride.NewLimiter(stride.Fixed(1)), time.Now()
		var tasks census
		refuse := func(ctx context.Context) error { return tasks.watch(refusing(time.Minute))(ctx, 0) }
		wantErr(t, l.TryDo(stoppedContext(t), refuse), errStopped)
		wantMatch(t, l.TryDo(t.Context(), refuse), errBusy)
		wantErr(t, l.TryDo(t.Context(), refuse), stride.ErrFull)
		wantEqual(t, "tries", tasks.started, 1)
		wantEqual(t, "time", time.Since(began), 0)
		time.Sleep(time.Minute)
		takePlace(t, l)
		wantErr(t, l.TryDo(t.Context(), poolNothing), stride.ErrFull)
		wantLoad(t, l, 1, 1, 0)
		time.Sleep(time.Second)
	})
}

func TestANewLimiterGrowsForTryDo(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var l stride.Limiter
		var all sync.WaitGroup
		for range 100 {
			all.Go(func() {
				wantErr(t, l.TryDo(t.Context(), func(ctx context.Context) error { return nap(ctx, time.Second) }), nil)
			})
		}
		all.Wait()
	})
}

// Each item waits for the next, so all must have started before any can end.
func TestBlockingTasksLetTheOthersStart(t *testing.T) {
	limits := map[string]func() []stride.Option{
		"Workers":     func() []stride.Option { return []stride.Option{stride.Workers(1)} },
		"the ceiling": func() []stride.Option { return nil },
		"a Limiter":   func() []stride.Option { return []stride.Option{stride.WithLimiter(stride.NewLimiter(stride.Fixed(1)))} },
		"a share": func() []stride.Option {
			return []stride.Option{stride.WithLimiter(new(stride.Limiter)), stride.Workers(1)}
		},
		"a key": func() []stride.Option { return []stride.Option{oneKey(stride.Fixed(1))} },
	}
	const n = 400
	for name, limit := range limits {
		for _, call := range []string{"Each", "Consume", "Pool"} {
			if name == "a key" && call == "Pool" {
				continue
			}
			bubble(t, name+"/"+call, func(t *testing.T) {
				var ended [n + 1]chan struct{}
				for i := range ended {
					ended[i] = make(chan struct{})
				}
				close(ended[n])
				var after census
				task := func(ctx context.Context, i int) error {
					defer close(ended[i])
					wantErr(t, stride.Do(ctx, func(ctx context.Context) error { return stride.Blocking(ctx, func() { <-ended[i+1] }) }), nil)
					return after.watch(sleeping(ms))(ctx, i)
				}
				switch began := time.Now(); call {
				case "Each":
					wantErr(t, stride.Each(t.Context(), upTo(n), task, limit()...), nil)
					wantEqual(t, "time", time.Since(began).Round(time.Second), 0)
				case "Consume":
					wantErr(t, stride.Consume(t.Context(), stride.FromSlice(upTo(n)), task, limit()...), nil)
				default:
					p := stride.NewPool(limit()...)
					for i := range n {
						poolSubmit(t, p, func(ctx context.Context) error { return task(ctx, i) })
					}
					poolShutdown(t, p)
				}
				wantEqual(t, "tasks", after.started, n)
			})
		}
	}
}

func TestBlockingReturnsAheadOfNewItems(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began := time.Now()
		wantErr(t, stride.Each(t.Context(), upTo(5), func(ctx context.Context, i int) error {
			if i > 0 {
				return nap(ctx, time.Minute)
			}
			wantErr(t, stride.Blocking(ctx, func() { time.Sleep(time.Second) }), nil)
			wantEqual(t, "its return", time.Since(began), time.Minute)
			return nil
		}, stride.Workers(1)), nil)
	})
}

func TestBlockingInNestedWorkFreesTheLentPlace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l, done := stride.NewLimiter(stride.Fixed(1)), make(chan struct{})
		wantErr(t, stride.Each(t.Context(), upTo(2), func(ctx context.Context, i int) error {
			if i == 1 {
				close(done)
				return nil
			}
			return l.Do(ctx, func(ctx context.Context) error { return stride.Blocking(ctx, func() { <-done }) })
		}, stride.WithLimiter(l)), nil)
		wantLoad(t, l, 1, 0, 0)
	})
}

func TestBlockingThatIsCancelledLosesNoPlace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := stride.NewLimiter(stride.Fixed(1))
		wantErr(t, l.Do(t.Context(), func(context.Context) error { return nil }), nil)
		wantErr(t, l.Do(stopAfter(t, ms), func(ctx context.Context) error {
			return l.Do(ctx, func(ctx context.Context) error { return stride.Blocking(ctx, func() { takePlace(t, l) }) })
		}), errStopped)
		wantLoad(t, l, 1, 1, 0)
		time.Sleep(time.Second)
		wantLoad(t, l, 1, 0, 0)
	})
}

func TestBlockingOutsideARunningTaskOnlyWaits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var tasks census
		var stale atomic.Pointer[context.Context]
		wantErr(t, stride.Each(t.Context(), upTo(4), tasks.watch(func(ctx context.Context, _ int) error {
			time.Sleep(time.Second)
			if old := stale.Swap(&ctx); old != nil {
				return stride.Blocking(*old, func() { time.Sleep(time.Second) })
			}
			return nil
		}), stride.Workers(1)), nil)
		wantEqual(t, "at once", tasks.peak, 1)
		waited := false
		wantErr(t, stride.Blocking(stoppedContext(t), func() { waited = true }), nil)
		wantEqual(t, "waited", waited, true)
	})
}

func fixedKeys[K comparable](n int) *stride.KeyedLimiter[K] {
	return &stride.KeyedLimiter[K]{New: func(K) *stride.Limiter { return stride.NewLimiter(stride.Fixed(n)) }}
}

func TestTasksThatAskForEachOthersKeysDoNotDeadlock(t *testing.T) {
	for _, workers := range []int{1, 2, 8} {
		synctest.Test(t, func(t *testing.T) {
			hosts := fixedKeys[int](1)
			wantErr(t, stride.Each(t.Context(), upTo(60), func(ctx context.Context, i int) error {
				time.Sleep(ms)
				return hosts.Do(ctx, i/3%3, func(ctx context.Context) error { return nap(ctx, ms) })
			}, stride.WithKeyedLimiter(hosts, func(i int) int { return i % 3 }), stride.Workers(workers)), nil)
			for _, s := range hosts.All() {
				wantEqual(t, "Running and Waiting", [2]int{s.Running, s.Waiting}, [2]int{})
			}
		})
	}
}

func TestKeysAreForgottenOnceIdleButNotWhilePaused(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var hosts stride.KeyedLimiter[float64]
		keys := func() (n int) {
			for range hosts.All() {
				n++
			}
			return n
		}
		for i := range crowd(200_000) {
			wantErr(t, hosts.Do(t.Context(), float64(i), poolNothing), nil)
		}
		wantBetween(t, "keys", keys(), 16_384, 16_384+64)
		wantErr(t, hosts.Do(t.Context(), math.NaN(), poolNothing), nil)
		wantMatch(t, hosts.Do(t.Context(), -1, func(ctx context.Context) error { return refusing(time.Hour)(ctx, 0) }), errBusy)
		time.Sleep(30 * time.Minute)
		wantEqual(t, "keys during the pause", keys(), 1)
		time.Sleep(time.Hour)
		wantEqual(t, "keys after it", keys(), 0)
	})
}

func TestAPanicInNewReachesTheCaller(t *testing.T) {
	hosts := &stride.KeyedLimiter[int]{New: func(int) *stride.Limiter { explode(); return nil }}
	e := endingOf(func() {
		_ = stride.Each(t.Context(), upTo(3), succeeding, stride.WithKeyedLimiter(hosts, func(i int) int { return i }))
	})
	_, ok := e.panicked.(*stride.PanicError)
	wantEqual(t, "a PanicError", ok, true)
}

func TestNewKeysStarveNoKnownOne(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var started atomic.Int64
		wantErr(t, stride.Consume(t.Context(), stride.FromSlice(upTo(2000)), func(ctx context.Context, i int) error {
			if n := started.Add(1); i == 1 {
				wantBetween(t, "the start of the first key's second item", n, 0, 250)
			}
			return nap(ctx, 10*ms)
		}, stride.Workers(4), stride.Buffer(100), stride.PerKey(func(i int) int { return max(i, 1) }, stride.Bounds{})), nil)
	})
}

func TestConsumeAsksForAnItemOnlyWhenItCanStart(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := stride.NewLimiter(stride.Fixed(2))
		takePlace(t, l)
		takePlace(t, l)
		other := poolStart(func() error { return stride.Each(t.Context(), upTo(20), sleeping(700*ms), stride.WithLimiter(l)) })
		var refused atomic.Bool
		wantErr(t, stride.Consume(t.Context(), func(_ context.Context, yield func(time.Time) bool) error {
			for i := 0; i < 20 && yield(time.Now()); i++ {
			}
			return nil
		}, func(ctx context.Context, asked time.Time) error {
			wantEqual(t, "the item's wait", time.Since(asked), 0)
			time.Sleep(time.Second)
			if !refused.Swap(true) {
				_ = l.TryDo(ctx, func(ctx context.Context) error { return refusing(time.Minute)(ctx, 0) })
			}
			return nil
		}, stride.WithLimiter(l)), nil)
		wantErr(t, <-other, nil)
	})
}

func TestConsumeStopsWaitingForAPlaceThatItsSourceYieldsFrom(t *testing.T) {
	inTime(t, "", func(t *testing.T) {
		l := stride.NewLimiter(stride.Fixed(1))
		var tasks census
		wantErr(t, stride.Consume(t.Context(), stride.Batch(func(ctx context.Context, yield func(int) bool) error {
			go func() { wantErr(t, doItem(t.Context(), l, sleeping(3*time.Second)), nil) }()
			yield(0)
			time.Sleep(2 * time.Second)
			return l.Do(ctx, func(context.Context) error {
				time.Sleep(time.Minute)
				yield(1)
				return nil
			})
		}, 2, time.Second), func(ctx context.Context, _ []int) error { return tasks.watch(sleeping(ms))(ctx, 0) }, stride.WithLimiter(l)), nil)
		wantEqual(t, "batches", tasks.started, 2)
	})
}

func TestTheFailuresOfOthersKeepNoRefusedItemWaitingForEver(t *testing.T) {
	inTime(t, "", func(t *testing.T) {
		l, began := stride.NewLimiter(stride.Fixed(4)), time.Now()
		ctx, stop := context.WithCancel(t.Context())
		others := poolStart(func() error {
			for nap(ctx, time.Second) == nil {
				_ = l.Do(ctx, func(context.Context) error { return errBroken })
			}
			return nil
		})
		wantMatch(t, stride.Each(t.Context(), upTo(2), func(ctx context.Context, i int) error {
			if i == 0 {
				return nil
			}
			return refusing(0)(ctx, i)
		}, stride.WithLimiter(l)), errBusy)
		wantBetween(t, "time", time.Since(began), time.Second, 3*time.Minute)
		stop()
		wantErr(t, <-others, nil)
	})
}

func TestAStreamsLoopBodyCountsAgainstItsBuffer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var tasks census
		for _, err := range stride.Stream(t.Context(), stride.FromSlice(upTo(10)), echoing(tasks.watch(sleeping(ms))), stride.Workers(2), stride.Buffer(0)) {
			wantErr(t, err, nil)
			time.Sleep(time.Second)
			break
		}
		wantEqual(t, "started", tasks.started, 2)
	})
}

func TestATimedBatchDropsNoItemUnseen(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var made, seen atomic.Int64
		files := stride.Pipe(stride.FromSlice(upTo(10)), echoing(func(context.Context, int) error { made.Add(1); return nil }), stride.OnDrop(func(int) { seen.Add(1) }))
		wantErr(t, stride.Consume(t.Context(), stride.Batch(files, 2, time.Minute), func(_ context.Context, b []int) error {
			time.Sleep(time.Second)
			seen.Add(int64(len(b)))
			return errBroken
		}, stride.Workers(1), stride.OnSkip(func(b []int) { seen.Add(int64(len(b))) })), errBroken)
		wantEqual(t, "seen", seen.Load(), made.Load())
	})
}
