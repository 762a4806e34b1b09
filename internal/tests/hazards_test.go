package tests

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
	"weak"

	"github.com/stride-go/stride"
	"github.com/stride-go/stride/errgroup"
)

// forEveryTaskContext runs test with each way in which the library makes a context. start gives
// one to task, and returns once task has.
func forEveryTaskContext(t *testing.T, test func(t *testing.T, p *stride.Pool, start func(task poolTask))) {
	awaited := func(ctx context.Context, p *stride.Pool, task poolTask) { _ = poolAwait(ctx, p, task) }
	submitted := func(ctx context.Context, p *stride.Pool, task poolTask) {
		done := make(chan struct{})
		if p.Submit(ctx, func(ctx context.Context) error { defer close(done); return task(ctx) }) == nil {
			<-done
		}
	}
	done := func(ctx context.Context, _ *stride.Pool, task poolTask) { _ = new(stride.Limiter).Do(ctx, task) }
	for name, start := range map[string]func(context.Context, *stride.Pool, poolTask){"Async": awaited, "Submit": submitted, "Do": done} {
		for _, parent := range []string{"Background", "WithValue", "WithCancel", "WithTimeout"} {
			bubble(t, name+"/"+parent, func(t *testing.T) {
				ctx := context.Background()
				switch parent {
				case "WithValue":
					ctx = context.WithValue(ctx, poolKey{}, 1)
				case "WithCancel":
					ctx = t.Context()
				case "WithTimeout":
					timed, cancel := context.WithTimeout(ctx, time.Hour)
					defer cancel()
					ctx = timed
				}
				p := stride.NewPool(stride.Workers(2))
				test(t, p, func(task poolTask) { start(ctx, p, task) })
				poolShutdown(t, p)
			})
		}
	}
}

// wantTimeoutFires checks that a child of ctx ends at its deadline, and says so.
func wantTimeoutFires(t *testing.T, ctx context.Context) {
	t.Helper()
	start := time.Now()
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	wantErr(t, nap(ctx, time.Minute), context.DeadlineExceeded)
	wantErr(t, context.Cause(ctx), context.DeadlineExceeded)
	wantEqual(t, "fired after", time.Since(start), 5*time.Second)
}

func TestTimeoutFiresInATaskAndInAFutureThatOutlivesIt(t *testing.T) {
	forEveryTaskContext(t, func(t *testing.T, p *stride.Pool, start func(poolTask)) {
		start(func(ctx context.Context) error {
			wantTimeoutFires(t, ctx)
			stride.Async(ctx, p, poolFuture(func(ctx context.Context) error {
				time.Sleep(time.Second)
				wantErr(t, ctx.Err(), nil)
				wantTimeoutFires(t, ctx)
				return nil
			}))
			return nil
		})
	})
}

// Package context sets no timer for a child whose parent has an earlier deadline.
func TestDeadlineOutlivesTheFutureThatInheritedIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p, start := stride.NewPool(), time.Now()
		ctx, cancel := context.WithTimeout(t.Context(), 2*time.Second)
		defer cancel()
		stride.Async(ctx, p, poolFuture(func(ctx context.Context) error {
			stride.Async(ctx, p, poolFuture(func(ctx context.Context) error {
				time.Sleep(time.Second)
				ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
				defer cancel()
				wantErr(t, nap(ctx, time.Minute), context.DeadlineExceeded)
				return nil
			}))
			return nil
		}))
		poolShutdown(t, p)
		wantEqual(t, "ended after", time.Since(start), 2*time.Second)
	})
}

func TestContextsStayTheSameAndPrintWhileTheirTaskEnds(t *testing.T) {
	forEveryTaskContext(t, func(t *testing.T, _ *stride.Pool, start func(poolTask)) {
		var onlooker sync.WaitGroup
		start(func(ctx context.Context) error {
			done, text := ctx.Done(), fmt.Sprintf("%T", ctx)
			deadline, _ := ctx.Deadline()
			onlooker.Go(func() {
				for range 2 {
					later, _ := ctx.Deadline()
					wantEqual(t, text+": Deadline", later, deadline)
					wantEqual(t, text+": Done", ctx.Done(), done)
					wantEqual(t, text+": prints nothing", fmt.Sprint(ctx) == "", false)
					time.Sleep(time.Second)
				}
			})
			return nil
		})
		onlooker.Wait()
	})
}

func TestDeadlineOfAFutureReachesDerivedContextsAsADeadline(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := stride.NewPool()
		ctx, cancel := context.WithTimeoutCause(t.Context(), time.Second, errStopped)
		defer cancel()
		stride.Async(ctx, p, poolFuture(func(ctx context.Context) error {
			child, cancel := context.WithTimeout(ctx, time.Hour)
			defer cancel()
			<-child.Done()
			for _, c := range []context.Context{ctx, child} {
				deadline, _ := c.Deadline()
				wantEqual(t, "time left", time.Until(deadline), 0)
				wantErr(t, c.Err(), context.DeadlineExceeded)
				wantErr(t, context.Cause(c), errStopped)
			}
			return nil
		}))
		poolShutdown(t, p)
	})
}

func TestWorkersCapsFuturesOnASharedLimiter(t *testing.T) {
	for name, patience := range map[string]time.Duration{"awaited": time.Hour, "given up on": time.Millisecond} {
		bubble(t, name, func(t *testing.T) {
			l := stride.NewLimiter(stride.Fixed(64))
			p := stride.NewPool(stride.WithLimiter(l), stride.Workers(2))
			var c census
			work := c.watch(sleeping(time.Second))
			poolSubmit(t, p, func(ctx context.Context) error {
				ctx, cancel := context.WithTimeout(ctx, patience*100)
				defer cancel()
				var waiters sync.WaitGroup
				for range 40 {
					waiters.Go(func() {
						_, _ = stride.Async(context.Background(), p, poolFuture(func(ctx context.Context) error { return work(ctx, 0) })).Wait(ctx)
					})
				}
				waiters.Wait()
				return nil
			})
			wantErr(t, stride.Each(t.Context(), upTo(40), func(ctx context.Context, i int) error {
				f := stride.Async(ctx, p, poolFuture(func(ctx context.Context) error { return work(ctx, i) }))
				ctx, cancel := context.WithTimeout(ctx, patience)
				defer cancel()
				_, _ = f.Wait(ctx)
				return nil
			}, stride.WithLimiter(l)), nil)
			poolShutdown(t, p)
			wantEqual(t, "most at once", c.peak, 2)
		})
	}
}

func TestStoppingCutsALongPauseShort(t *testing.T) {
	refused := func(context.Context) error { return stride.Overloaded(errBusy, 55*time.Second) }
	for name, run := range map[string]func(t *testing.T, stop context.Context){
		"future": func(t *testing.T, stop context.Context) {
			p := stride.NewPool(stride.Workers(1))
			paused, queued := stride.Async(stop, p, poolFuture(refused)), stride.Async(stop, p, poolFuture(refused))
			for _, f := range []*stride.Future[int]{paused, queued} {
				_, err := f.Wait(t.Context())
				wantErr(t, err, errStopped)
			}
			poolShutdown(t, p)
		},
		"pool": func(t *testing.T, stop context.Context) {
			var failures, cleanUps atomic.Int64
			p := stride.NewPool(stride.Workers(1), stride.OnError(func(*stride.ItemError) { failures.Add(1) }))
			poolSubmit(t, p, refused, func(context.Context) error { cleanUps.Add(1); return nil })
			wantErr(t, p.Shutdown(stop), errStopped)
			poolShutdown(t, p)
			wantEqual(t, "failures and clean-ups", [2]int64{failures.Load(), cleanUps.Load()}, [2]int64{1, 1})
		},
		"errgroup": func(t *testing.T, stop context.Context) {
			l := stride.NewLimiter(stride.Fixed(1))
			wantMatch(t, stride.Do(t.Context(), refused, stride.WithLimiter(l), stride.Retries(0)), errBusy)
			g, _ := errgroup.WithContext(stop)
			g.SetLimiter(l)
			g.Go(func() error { return nil })
			g.Go(func() error { return nil })
			wantErr(t, g.Wait(), nil)
		},
		"Do": func(t *testing.T, stop context.Context) { wantErr(t, stride.Do(stop, refused), errStopped) },
	} {
		bubble(t, name, func(t *testing.T) {
			start := time.Now()
			run(t, stopAfter(t, time.Second))
			wantEqual(t, "ended after", time.Since(start), time.Second)
		})
	}
}

func TestDoGetsItsTurnBehindNestedCalls(t *testing.T) {
	forEveryCall(t, func(t *testing.T, c joiningCall) {
		l := stride.NewLimiter(stride.Fixed(2))
		var inner census
		outer := poolStart(func() error {
			return stride.Each(t.Context(), upTo(2), func(ctx context.Context, _ int) error {
				return c.run(ctx, 200, inner.watch(sleeping(100*time.Millisecond)), stride.WithLimiter(l))
			}, stride.WithLimiter(l))
		})
		start := time.Now()
		wantErr(t, doItem(t.Context(), l, inner.watch(sleeping(time.Millisecond))), nil)
		wantBetween(t, "Do took", time.Since(start), 0, time.Second)
		wantErr(t, <-outer, nil)
		wantEqual(t, "most at once", inner.peak, 2)
	})
}

func TestSourceMayYieldFromInsideDoOnTheCallsLimiter(t *testing.T) {
	forEverySourceCall(t, func(t *testing.T, c sourceCall) {
		l := stride.NewLimiter(stride.Fixed(1))
		pages := func(ctx context.Context, yield func(int) bool) error {
			for page := range 3 {
				if err := l.Do(ctx, func(ctx context.Context) error {
					for row := 0; row < 20 && yield(20*page+row); row++ {
					}
					return ctx.Err()
				}); err != nil {
					return err
				}
			}
			return nil
		}
		staged := stride.Pipe(pages, echoing(succeeding), stride.Workers(1), stride.Buffer(0))
		for _, src := range []stride.Source[int]{pages, staged} {
			var tasks census
			wantErr(t, c.run(stopAfter(t, time.Hour), src, tasks.watch(sleeping(time.Millisecond)), stride.WithLimiter(l), stride.Buffer(0)), nil)
			wantEqual(t, "started and most at once", [2]int{tasks.started, tasks.peak}, [2]int{60, 1})
		}
		wantLoad(t, l, 1, 0, 0)
	})
}

func TestFinishedFutureKeepsNeitherItsFunctionNorItsContext(t *testing.T) {
	for _, fate := range []string{"ran", "was repeated", "was skipped", "was refused"} {
		bubble(t, fate, func(t *testing.T) {
			p := stride.NewPool(stride.Workers(1))
			if fate == "was refused" {
				poolShutdown(t, p)
			}
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			if fate == "was skipped" {
				poolSubmit(t, p, func(ctx context.Context) error { time.Sleep(time.Second); cancel(); return nap(ctx, time.Second) })
			}
			captured, value, tries := new([64]byte), new([64]byte), 0
			inputs := []weak.Pointer[[64]byte]{weak.Make(captured), weak.Make(value)}
			f := stride.Async(context.WithValue(ctx, poolKey{}, value), p, func(context.Context) (byte, error) {
				tries++
				if tries == 1 && fate == "was repeated" {
					return 0, stride.Overloaded(errBusy, 0)
				}
				return captured[0], nil
			})
			time.Sleep(time.Minute)
			runtime.GC()
			wantEqual(t, "the function and the context are kept", [2]bool{inputs[0].Value() != nil, inputs[1].Value() != nil}, [2]bool{})
			runtime.KeepAlive(f)
			poolShutdown(t, p)
		})
	}
}

func TestStreamHoldsFewSlowResultsAfterQuickOnes(t *testing.T) {
	const quick, limit = 3000, 4
	for name, opts := range map[string][]stride.Option{"ordered": nil, "unordered": {stride.Unordered()}} {
		bubble(t, name, func(t *testing.T) {
			var slow atomic.Int64
			results := stride.Stream(t.Context(), endless(new(atomic.Int64)), echoing(func(ctx context.Context, i int) error {
				if i < quick {
					return nil
				}
				slow.Add(1)
				return nap(ctx, 10*time.Millisecond)
			}), append(opts, stride.Workers(limit))...)
			for i, err := range results {
				wantErr(t, err, nil)
				if i >= quick {
					time.Sleep(time.Minute)
					break
				}
			}
			wantBetween(t, "slow results", slow.Load(), limit, 7*limit)
		})
	}
}

// A fragileError panics in each of its methods if it is nil.
type fragileError struct{ inner error }

func (e *fragileError) Error() string        { return e.inner.Error() }
func (e *fragileError) Unwrap() error        { return e.inner }
func (e *fragileError) Is(target error) bool { return errors.Is(e.inner, target) }

func TestNilPointerInAnErrorReachesTheCaller(t *testing.T) {
	var typedNil error = (*fragileError)(nil)
	failing := func(context.Context) error { return typedNil }
	never := stride.RetryIf(func(error) bool { return false })
	forEveryCall(t, func(t *testing.T, c joiningCall) {
		wantErr(t, c.run(t.Context(), 1, func(context.Context, int) error { return typedNil }, never), typedNil)
	})
	bubble(t, "others", func(t *testing.T) {
		var reported error
		p := stride.NewPool(stride.OnError(func(e *stride.ItemError) { reported = e.Err }))
		poolSubmit(t, p, failing)
		wantErr(t, poolAwait(t.Context(), p, failing), typedNil)
		poolShutdown(t, p)
		wantErr(t, reported, typedNil)
		wantErr(t, new(stride.Limiter).Do(t.Context(), failing), typedNil)
		wantErr(t, stride.Consume(t.Context(), thenFail(1, typedNil), succeeding), typedNil)

		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		wantErr(t, stride.Do(ctx, func(context.Context) error { cancel(); return typedNil }), typedNil)
	})
}
