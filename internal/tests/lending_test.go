package tests

import (
	"context"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stride-go/stride"
)

// hour turns a deadlock into DeadlineExceeded.
func hour(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
	t.Cleanup(cancel)
	return ctx
}

func TestAwaitedFutureHoldsNoSeatWhileItWaitsForAPlace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := stride.NewLimiter(stride.Fixed(1))
		p := stride.NewPool(stride.WithLimiter(l), stride.Workers(1))
		wantErr(t, l.Do(hour(t), func(ctx context.Context) error {
			// The loop body and the tasks both await futures.
			for _, err := range stride.Stream(ctx, stride.FromSlice(upTo(3)), echoing(func(ctx context.Context, _ int) error {
				time.Sleep(time.Millisecond)
				return poolAwait(ctx, p, poolNothing)
			}), stride.WithLimiter(l)) {
				if err != nil {
					return err
				}
				time.Sleep(time.Microsecond)
				if err := poolAwait(ctx, p, poolNothing); err != nil {
					return err
				}
			}
			return nil
		}), nil)
		poolShutdown(t, p)
	})
}

func TestVisitorMayWaitForItsLender(t *testing.T) {
	for _, nested := range []int{1, 3, 1000} {
		bubble(t, strconv.Itoa(nested), func(t *testing.T) {
			l, ctx := stride.NewLimiter(stride.Fixed(4)), hour(t)
			var first atomic.Bool
			refreshed := make(chan struct{}) // a sync.Once or a singleflight
			var wg sync.WaitGroup
			for range 5 {
				wg.Go(func() {
					wantErr(t, l.Do(ctx, func(ctx context.Context) error {
						if !first.Swap(true) {
							defer close(refreshed)
							time.Sleep(100 * time.Millisecond)
							return stride.Each(ctx, upTo(nested), sleeping(time.Millisecond), stride.WithLimiter(l))
						}
						<-refreshed
						return nil
					}), nil)
				})
			}
			wg.Wait()
		})
	}
}

func TestSourceMayFanInSeveralDos(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := stride.NewLimiter(stride.Fixed(2))
		src := func(ctx context.Context, yield func(int) bool) error {
			rows := make(chan int)
			var shards sync.WaitGroup
			for shard := range 6 {
				shards.Go(func() {
					_ = l.Do(ctx, func(ctx context.Context) error {
						for i := range []int{9, 1, 9, 9, 9, 9}[shard] {
							select {
							case rows <- i:
							case <-ctx.Done():
							}
						}
						return nil
					})
				})
				time.Sleep(time.Microsecond)
			}
			go func() { shards.Wait(); close(rows) }()
			for row := range rows {
				yield(row)
			}
			return nil
		}
		wantErr(t, stride.Consume(hour(t), src, sleeping(time.Millisecond), stride.WithLimiter(l)), nil)
	})
}

func TestSourceMayYieldFromATaskOnItsLimiter(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := stride.NewLimiter(stride.Fixed(1))
		src := func(ctx context.Context, yield func(int) bool) error {
			return stride.Each(ctx, upTo(1), func(context.Context, int) error { yield(1); return nil }, stride.WithLimiter(l))
		}
		wantErr(t, stride.Consume(hour(t), src, succeeding, stride.WithLimiter(l)), nil)
	})
}

func TestCancellationReachesAFutureOfAFinishedFuture(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := stride.NewPool(stride.Workers(2))
		ctx, start := stopAfter(t, time.Second), time.Now()
		inner, _ := stride.Async(ctx, p, func(ctx context.Context) (*stride.Future[int], error) {
			ctx, cancel := context.WithTimeout(ctx, time.Hour)
			return stride.Async(ctx, p, func(ctx context.Context) (int, error) { defer cancel(); <-ctx.Done(); return 0, nil }), nil
		}).Wait(t.Context())
		_, _ = inner.Wait(t.Context())
		wantEqual(t, "cancelled after", time.Since(start), time.Second)
		poolShutdown(t, p)
	})
}

func TestWaitsStarveNoTaskWhileSeatsAreFree(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := stride.NewLimiter(stride.Fixed(2))
		p := stride.NewPool(stride.WithLimiter(l), stride.Workers(8))
		start := time.Now()
		var wg sync.WaitGroup
		for range 8 {
			wg.Go(func() {
				for time.Since(start) < 20*time.Second {
					_ = l.Do(t.Context(), func(ctx context.Context) error {
						return poolAwait(ctx, p, func(ctx context.Context) error { return nap(ctx, 10*time.Millisecond) })
					})
				}
			})
		}
		time.Sleep(time.Second)
		poolSubmit(t, p, func(context.Context) error {
			wantBetween(t, "waited", time.Since(start)-time.Second, 0, time.Second)
			return nil
		})
		wg.Wait()
		poolShutdown(t, p)
	})
}

func TestForcedShutdownHurriesAnAwaitedFuture(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := stride.NewLimiter(stride.Fixed(1))
		p := stride.NewPool(stride.WithLimiter(l), stride.Workers(1))
		start := time.Now()
		time.AfterFunc(time.Second, func() { _ = p.Shutdown(stoppedContext(t)) })
		_ = l.Do(context.Background(), func(ctx context.Context) error {
			_ = stride.Do(ctx, func(context.Context) error { return stride.Overloaded(errBusy, 55*time.Second) }, stride.WithLimiter(l), stride.Retries(0))
			return poolAwait(ctx, p, poolNothing)
		})
		wantEqual(t, "ended after", time.Since(start), time.Second)
	})
}

func TestStreamWindowHearsOfAHigherLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := stride.NewLimiter(stride.Fixed(2))
		var started atomic.Int64
		time.AfterFunc(time.Minute, func() {
			before := started.Load()
			l.SetBounds(stride.Fixed(20))
			time.Sleep(time.Minute)
			wantBetween(t, "started after the raise", started.Load()-before, 10, 100)
		})
		_, _ = drain(stride.Stream(t.Context(), stride.FromSlice(upTo(3000)), echoing(func(_ context.Context, i int) error {
			started.Add(1)
			switch {
			case i == 2000:
				time.Sleep(time.Hour)
			case i > 2000:
				time.Sleep(time.Millisecond)
			}
			return nil
		}), stride.WithLimiter(l)))
	})
}

func TestNoVisitorTakesThePlaceOfATaskWithASeat(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := stride.NewLimiter(stride.Fixed(1))
		p := stride.NewPool(stride.WithLimiter(l), stride.Workers(1))
		poolSubmit(t, p, func(ctx context.Context) error {
			return stride.Each(ctx, upTo(10), sleeping(20*time.Millisecond), stride.WithLimiter(l))
		})
		synctest.Wait()
		wantErr(t, l.Do(hour(t), func(ctx context.Context) error { return poolAwait(ctx, p, poolNothing) }), nil)
		poolShutdown(t, p)
	})
}

func TestSourceThatOnlyFetchesAheadLendsNoPlace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := stride.NewLimiter(stride.Fixed(3))
		var tries census
		work := tries.watch(sleeping(10 * time.Millisecond))
		wantErr(t, stride.Consume(t.Context(), func(ctx context.Context, yield func(int) bool) error {
			fetched := make(chan int, 8)
			var fetchers sync.WaitGroup
			for range 4 {
				fetchers.Go(func() {
					for i := 0; i < 50 && doItem(ctx, l, work) == nil; i++ {
						fetched <- i
					}
				})
			}
			go func() { fetchers.Wait(); close(fetched) }()
			return stride.FromChan(fetched)(ctx, yield)
		}, work, stride.WithLimiter(l)), nil)
		wantEqual(t, "peak", tries.peak, 3)
	})
}
