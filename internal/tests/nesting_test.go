package tests

import (
	"context"
	"runtime"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stride-go/stride"
)

func defaultCeiling() int { return max(256, 4*runtime.GOMAXPROCS(0)) }

func TestNestingOnOneLimiterFinishesWithinItsLimit(t *testing.T) {
	forEveryCall(t, func(t *testing.T, outer joiningCall) {
		for _, inner := range joiningCalls {
			for _, limit := range []int{1, 3} {
				l := stride.NewLimiter(stride.Fixed(limit))
				var leaves census
				wantErr(t, outer.run(t.Context(), 4, func(ctx context.Context, _ int) error {
					return inner.run(ctx, 3, func(ctx context.Context, i int) error {
						return l.Do(ctx, func(ctx context.Context) error { return leaves.watch(sleeping(time.Second))(ctx, i) })
					}, stride.WithLimiter(l))
				}, stride.WithLimiter(l)), nil)
				wantEqual(t, inner.name+" leaves", leaves.started, 12)
				wantEqual(t, inner.name+" peak", leaves.peak, limit)
				wantEqual(t, inner.name+" places held", l.Stats().Running, 0)
			}
		}
	})
}

func TestLenderIsNotCountedAndNestedTasksAlsoUseFreePlaces(t *testing.T) {
	forEveryCall(t, func(t *testing.T, c joiningCall) {
		l := stride.NewLimiter(stride.Fixed(4))
		var leaves census
		wantErr(t, l.Do(t.Context(), func(ctx context.Context) error {
			return c.run(ctx, 12, leaves.watch(sleeping(time.Second)), stride.WithLimiter(l))
		}), nil)
		wantEqual(t, "peak", leaves.peak, 4)
	})
}

func TestPlaceIsLentThroughCallsOnOtherLimiters(t *testing.T) {
	forEveryCall(t, func(t *testing.T, c joiningCall) {
		l, other := stride.NewLimiter(stride.Fixed(1)), stride.NewLimiter(stride.Fixed(5))
		var leaves census
		wantErr(t, l.Do(t.Context(), func(ctx context.Context) error {
			return c.run(ctx, 5, func(ctx context.Context, _ int) error {
				return c.run(ctx, 2, leaves.watch(sleeping(time.Second)), stride.WithLimiter(l))
			}, stride.WithLimiter(other))
		}), nil)
		wantEqual(t, "peak", leaves.peak, 1)
	})
}

func TestContextOfAFinishedTaskLendsNothing(t *testing.T) {
	forEveryCall(t, func(t *testing.T, c joiningCall) {
		l := stride.NewLimiter(stride.Fixed(1))
		var tasks census
		var first context.Context
		var late sync.WaitGroup
		work := tasks.watch(sleeping(time.Second))
		wantErr(t, c.run(t.Context(), 2, func(ctx context.Context, i int) error {
			if i == 0 {
				first = context.WithoutCancel(ctx)
				return nil
			}
			late.Go(func() { wantErr(t, l.Do(first, func(ctx context.Context) error { return work(ctx, 2) }), nil) })
			return work(ctx, i)
		}, stride.WithLimiter(l)), nil)
		late.Wait()
		wantEqual(t, "peak", tasks.peak, 1)
	})
}

func TestSourcesLoopBodiesAndResultsHoldNoPlace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := stride.NewLimiter(stride.Fixed(1))
		use := func(ctx context.Context) error {
			return l.Do(ctx, func(ctx context.Context) error { return nap(ctx, time.Second) })
		}
		pipeline := func(ctx context.Context) error {
			src := func(ctx context.Context, yield func(int) bool) error {
				for i := 0; i < 20 && use(ctx) == nil && yield(i); i++ {
				}
				return nil
			}
			fn := echoing(sleeping(time.Second))
			for _, err := range stride.Stream(ctx, stride.Pipe(src, fn, stride.WithLimiter(l)), fn, stride.WithLimiter(l)) {
				wantErr(t, err, nil)
				wantErr(t, use(ctx), nil)
			}
			return nil
		}
		began := time.Now()
		wantErr(t, pipeline(t.Context()), nil)
		wantErr(t, l.Do(t.Context(), pipeline), nil)
		wantEqual(t, "time for 160 uses of one place", time.Since(began), 160*time.Second)
	})
}

func TestNestedCallsDrawOnOneCeiling(t *testing.T) {
	forEveryCall(t, func(t *testing.T, c joiningCall) {
		// Left alone, each of the inner calls would start a wave of 32.
		const outer = 20
		var leaves census
		wantErr(t, stride.Each(t.Context(), upTo(outer), func(ctx context.Context, _ int) error {
			return c.run(ctx, 40, leaves.watch(sleeping(500*time.Millisecond)))
		}), nil)
		wantEqual(t, "leaves", leaves.started, outer*40)
		wantBetween(t, "peak", leaves.peak, 64, defaultCeiling()+outer)
	})
}

func TestCallUnderAFullCeilingRunsOneItemAndASizedOneIgnoresIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var unsized, sized census
		release := make(chan struct{})
		wantErr(t, stride.Each(t.Context(), upTo(2), func(ctx context.Context, i int) error {
			if i == 0 { // Stalled, it grows until it has every seat.
				return stride.Each(ctx, upTo(2*defaultCeiling()), func(context.Context, int) error { <-release; return nil })
			}
			defer close(release)
			time.Sleep(500 * time.Hour)
			wantErr(t, stride.Each(ctx, upTo(10), unsized.watch(sleeping(time.Second))), nil)
			return stride.Each(ctx, upTo(10), sized.watch(sleeping(time.Second)), stride.Workers(5))
		}), nil)
		wantEqual(t, "peak without an option", unsized.peak, 1)
		wantEqual(t, "peak with Workers", sized.peak, 5)
	})
}
