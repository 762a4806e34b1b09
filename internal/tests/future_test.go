package tests

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"
	"weak"

	"github.com/stride-go/stride"
)

func poolFuture(task poolTask) func(context.Context) (int, error) {
	return func(ctx context.Context) (int, error) { return 1, task(ctx) }
}

// poolAwait runs task as a future of p, and waits for it.
func poolAwait(ctx context.Context, p *stride.Pool, task poolTask) error {
	_, err := stride.Async(ctx, p, poolFuture(task)).Wait(ctx)
	return err
}

func TestFutureGivesEveryWaiterTheResultAndNobodyElse(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := stride.NewPool(stride.OnError(func(e *stride.ItemError) { t.Errorf("OnError got %v", e) }))
		f := stride.Async(t.Context(), p, func(context.Context) (string, error) {
			time.Sleep(time.Second)
			return "partial", errPoolTask
		})
		_, err := f.Wait(poolCancelled(stride.ErrFull))
		poolWant(t, "Wait that gives up", err, stride.ErrFull)
		var waiters sync.WaitGroup
		for range 5 {
			waiters.Go(func() {
				got, err := f.Wait(t.Context())
				poolEqual(t, "result", got, "partial")
				poolEqual(t, "error", err, errPoolTask)
			})
		}
		waiters.Wait()
		_, err = f.Wait(poolCancelled(stride.ErrFull))
		poolWant(t, "Wait for a finished future", err, errPoolTask)

		poolWant(t, "Async when done", poolAwait(poolCancelled(errPoolTask), p, poolNothing), errPoolTask)
		poolShutdown(t, p)
		poolWant(t, "Async when closed", poolAwait(t.Context(), p, poolNothing), stride.ErrClosed)
	})
}

func TestFutureGetsARecoveredPanicOrGoexit(t *testing.T) {
	p := stride.NewPool(stride.Workers(1), stride.Recover())
	check := func(ctx context.Context) error {
		var panicked *stride.PanicError
		poolEqual(t, "is a PanicError", errors.As(poolAwait(ctx, p, poolPanic), &panicked), true)
		poolEqual(t, "Goexit fails", poolAwait(ctx, p, func(context.Context) error { runtime.Goexit(); return nil }) != nil, true)
		return nil
	}
	poolWant(t, "from outside", check(t.Context()), nil)
	poolWant(t, "in a lent place", poolAwait(t.Context(), p, check), nil)
	poolShutdown(t, p)
}

func TestFutureContextEndsWithItsCallersOrThePools(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := stride.NewPool(stride.Workers(2))
		untilDone := poolFuture(func(ctx context.Context) error {
			poolEqual(t, "value", ctx.Value(poolKey{}), any("id"))
			<-ctx.Done()
			return errors.Join(ctx.Err(), context.Cause(ctx))
		})
		request := context.WithValue(t.Context(), poolKey{}, "id")
		timed, cancel := context.WithTimeoutCause(request, time.Second, errPoolTask)
		defer cancel()
		first, second := stride.Async(timed, p, untilDone), stride.Async(request, p, untilDone)

		_, err := first.Wait(t.Context())
		poolWant(t, "Err at the deadline", err, context.DeadlineExceeded)
		poolWant(t, "its cause", err, errPoolTask)
		poolWant(t, "Shutdown", p.Shutdown(poolCancelled(stride.ErrFull)), stride.ErrFull)
		_, err = second.Wait(t.Context())
		poolWant(t, "the cause of a forced shutdown", err, stride.ErrFull)
		poolShutdown(t, p)
		poolEqual(t, "Failed", p.Stats().Failed, 0)
	})
}

func TestFutureIsSkippedOnceItsContextIsDone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := stride.NewPool(stride.Workers(1))
		block, release := poolBlock()
		poolSubmit(t, p, block)
		ctx, cancel := context.WithCancelCause(t.Context())
		skipped := poolFuture(func(context.Context) error { t.Error("the future ran"); return nil })
		awaited, ignored := stride.Async(ctx, p, skipped), stride.Async(ctx, p, skipped)
		waiter := poolStart(func() error { _, err := awaited.Wait(t.Context()); return err })
		cancel(errPoolTask)
		poolWant(t, "Wait behind a blocked task", <-waiter, errPoolTask)
		synctest.Wait()
		poolEqual(t, "Waiting", p.Stats().Waiting, 0)
		release()
		poolShutdown(t, p)
		_, err := ignored.Wait(t.Context())
		poolWant(t, "Wait afterwards", err, errPoolTask)
	})
}

func TestFuturesAwaitFuturesAtAnyLimitDuringShutdown(t *testing.T) {
	for name, options := range map[string][]stride.Option{
		"one":         {stride.Workers(1)},
		"three":       {stride.Workers(3)},
		"self-sizing": nil,
		"share":       {stride.Workers(1), stride.WithLimiter(stride.NewLimiter(stride.Fixed(2)))},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				p := stride.NewPool(append(options, stride.Buffer(0))...)
				var fib func(ctx context.Context, n int) *stride.Future[int]
				fib = func(ctx context.Context, n int) *stride.Future[int] {
					return stride.Async(ctx, p, func(ctx context.Context) (int, error) {
						if n < 2 {
							return n, nil
						}
						a, b := fib(ctx, n-1), fib(ctx, n-2)
						y, errB := b.Wait(ctx)
						x, errA := a.Wait(ctx)
						return x + y, errors.Join(errA, errB)
					})
				}
				f := fib(t.Context(), 14)
				poolShutdown(t, p)
				got, err := f.Wait(t.Context())
				poolWant(t, "Wait", err, nil)
				poolEqual(t, "fib(14)", got, 377)
			})
		})
	}
}

func TestFutureRunsEachTryInTheWaitersPlaceAheadOfTheQueue(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := stride.NewPool(stride.Workers(1))
		var order []string
		poolSubmit(t, p, func(ctx context.Context) error {
			err := p.Submit(ctx, func(context.Context) error { order = append(order, "queued"); return nil })
			return errors.Join(err, poolAwait(ctx, p, func(context.Context) error {
				order = append(order, "try")
				if len(order) < 3 {
					return stride.Overloaded(errPoolTask, 0)
				}
				return nil
			}))
		})
		poolShutdown(t, p)
		if want := []string{"try", "try", "try", "queued"}; !slices.Equal(order, want) {
			t.Errorf("got %v, want %v", order, want)
		}
	})
}

func TestFutureBorrowsNoPlaceFromATaskThatHasReturned(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := stride.NewPool(stride.Workers(1))
		past := make(chan context.Context, 1)
		block, release := poolBlock()
		poolSubmit(t, p, func(ctx context.Context) error { past <- ctx; return nil }, block)
		synctest.Wait()
		waiter := poolStart(func() error { return poolAwait(<-past, p, poolNothing) })
		poolEqual(t, "results beside the only running task", len(waiter), 0)
		release()
		poolWant(t, "Wait", <-waiter, nil)
		poolShutdown(t, p)
	})
}

func TestFutureThatRanOutOfTurnLeavesNothingWaiting(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := stride.NewLimiter(stride.Fixed(1))
		p := stride.NewPool(stride.WithLimiter(l))
		poolWant(t, "Do", l.Do(t.Context(), func(ctx context.Context) error {
			last := stride.Async(ctx, p, poolFuture(poolNothing))
			poolWant(t, "Wait", poolAwait(ctx, p, poolNothing), nil)
			poolEqual(t, "the limiter's Waiting", l.Stats().Waiting, 1)
			_, err := last.Wait(ctx)
			poolShutdown(t, p) // The only place is still held.
			return err
		}), nil)
	})
}

func TestFutureThatWasSkippedLeavesNothingWaiting(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := stride.NewLimiter(stride.Fixed(1))
		defer poolHog(t, l)()
		p := stride.NewPool(stride.WithLimiter(l))
		ctx, cancel := context.WithCancel(t.Context())
		f := stride.Async(ctx, p, poolFuture(poolNothing))
		cancel()
		_, err := f.Wait(t.Context())
		poolWant(t, "Wait", err, context.Canceled)
		poolShutdown(t, p)
	})
}

func TestFutureResultsAreNotKeptByThePool(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := stride.NewLimiter(stride.Fixed(1))
		p := stride.NewPool(stride.WithLimiter(l))
		kept := func(ctx context.Context, futures int) (n int) {
			var results []weak.Pointer[[64]byte]
			for range futures {
				result, err := stride.Async(ctx, p, func(context.Context) (*[64]byte, error) { return new([64]byte), nil }).Wait(ctx)
				poolWant(t, "Wait", err, nil)
				results = append(results, weak.Make(result))
			}
			synctest.Wait()
			runtime.GC()
			return len(slices.DeleteFunc(results, func(r weak.Pointer[[64]byte]) bool { return r.Value() == nil }))
		}
		poolWant(t, "Do", l.Do(t.Context(), func(ctx context.Context) error {
			if n := kept(ctx, 100); n > 1 { // The last may still be on a stack.
				t.Errorf("an empty pool keeps %d results", n)
			}
			poolSubmit(t, p, poolNothing)
			if n := kept(ctx, 2000); n > 300 {
				t.Errorf("%d results are kept behind one queued task", n)
			}
			return nil
		}), nil)
		poolShutdown(t, p)
	})
}

func TestFuturesAwaitedByOtherUsersOfTheLimiterKeepToWorkers(t *testing.T) {
	for _, places := range []int{2, 6, 10} { // Six waiters leave no place free, or some.
		for _, workers := range []int{1, 2} {
			synctest.Test(t, func(t *testing.T) {
				l := stride.NewLimiter(stride.Fixed(places))
				p := stride.NewPool(stride.WithLimiter(l), stride.Workers(workers))
				var gauge poolGauge
				poolWant(t, "Each", stride.Each(t.Context(), make([]int, 60), func(ctx context.Context, _ int) error {
					return poolAwait(ctx, p, gauge.sleep)
				}, stride.WithLimiter(l), stride.Workers(6)), nil)
				poolShutdown(t, p)
				poolEqual(t, "most at once", gauge.peak, workers)
			})
		}
	}
}
