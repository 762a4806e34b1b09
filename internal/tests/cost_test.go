package tests

import (
	"context"
	"fmt"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stride-go/stride"
)

// These tests bound memory and counts, since time would make them flaky.

// crowd is n, or a tenth of it under the race detector, where each goroutine is costly.
func crowd(n int) int {
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		return n / 10
	}
	return n
}

func allocationsOf(fn func()) int {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	fn()
	runtime.ReadMemStats(&after)
	return int(after.Mallocs - before.Mallocs)
}

func heapAndStacks() int {
	var m runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&m)
	return int(m.HeapAlloc + m.StackInuse)
}

// A rootContext counts the searches for a value that got past all contexts derived from it.
type rootContext struct {
	context.Context
	searches atomic.Int64
}

func (c *rootContext) Value(key any) any {
	c.searches.Add(1)
	return c.Context.Value(key)
}

// awaitInACrowd has n tasks of one limiter each await a future of a pool with two seats. It needs a bubble.
func awaitInACrowd(t *testing.T, n int) {
	l := stride.NewLimiter(stride.Fixed(n))
	p := stride.NewPool(stride.WithLimiter(l), stride.Workers(2))
	block, release := poolBlock()
	done := poolStart(func() error {
		return stride.Each(t.Context(), upTo(n), func(ctx context.Context, _ int) error { return poolAwait(ctx, p, block) }, stride.WithLimiter(l))
	})
	release()
	wantErr(t, <-done, nil)
	poolShutdown(t, p)
}

// cancelACrowd has n calls wait for the place of one task, and cancels them. It needs a bubble.
func cancelACrowd(t *testing.T, n int, afterwards func()) {
	l := stride.NewLimiter(stride.Fixed(1))
	wantErr(t, l.Do(t.Context(), func(ctx context.Context) error {
		block, release := poolBlock()
		borrower := poolStart(func() error { return l.Do(ctx, block) })
		waiting, cancel := context.WithCancelCause(ctx)
		var waiters sync.WaitGroup
		for range n {
			waiters.Go(func() { wantErr(t, l.Do(waiting, poolNothing), errStopped) })
		}
		wantLoad(t, l, 1, 1, n)
		cancel(errStopped)
		waiters.Wait()
		wantLoad(t, l, 1, 1, 0)
		afterwards()
		release()
		return <-borrower
	}), nil)
}

// nestings run fn as a task of l.
var nestings = map[string]func(ctx context.Context, l *stride.Limiter, fn poolTask) error{
	"Do": func(ctx context.Context, l *stride.Limiter, fn poolTask) error { return l.Do(ctx, fn) },
	"Each": func(ctx context.Context, l *stride.Limiter, fn poolTask) error {
		return stride.Each(ctx, upTo(1), func(ctx context.Context, _ int) error { return fn(ctx) }, stride.WithLimiter(l))
	},
}

func nestDeep(ctx context.Context, through string, depth int, atTheBottom func(context.Context, *stride.Limiter)) error {
	l := stride.NewLimiter(stride.Fixed(1))
	var down poolTask
	down = func(ctx context.Context) error {
		depth--
		if depth < 0 {
			atTheBottom(ctx, l)
			return nil
		}
		return nestings[through](ctx, l, down)
	}
	return down(ctx)
}

func TestWaitersOnFuturesEachCostTheSame(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		n := crowd(16_000)
		wantBetween(t, "allocations for each", allocationsOf(func() { awaitInACrowd(t, n) })/n, 0, 50)
	})
}

func TestCancelledNestedWaitersEachCostTheSame(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		n, goroutines := crowd(100_000), runtime.NumGoroutine()
		allocations := allocationsOf(func() {
			cancelACrowd(t, n, func() { wantBetween(t, "goroutines left", runtime.NumGoroutine(), 0, goroutines+10) })
		})
		wantBetween(t, "allocations for each", allocations/n, 0, 15)
	})
}

func TestEachLevelOfNestingCostsTheSame(t *testing.T) {
	for through := range nestings {
		t.Run(through, func(t *testing.T) {
			depth, root, before := crowd(10_000), &rootContext{Context: context.Background()}, heapAndStacks()
			wantErr(t, nestDeep(root, through, depth, func(ctx context.Context, l *stride.Limiter) {
				wantEqual(t, "Running", l.Stats().Running, 1)
				if each := (heapAndStacks() - before) / depth; each > 24<<10 {
					t.Errorf("each level takes %d bytes", each)
				}
				// Either few searches go all the way, or the way is short.
				if n := root.searches.Load(); n > 20 && strings.Count(fmt.Sprint(ctx), ".With") > 20 {
					t.Errorf("%d searches for a value went through all levels", n)
				}
			}), nil)
		})
	}
}

func TestTaskThatResubmitsItselfBuildsNoChainOfContexts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const generations = 20_000
		p := stride.NewPool(stride.Workers(1))
		var again poolTask
		left, before := generations, 0
		again = func(ctx context.Context) error {
			left--
			switch left {
			case generations - 1:
				before = heapAndStacks()
			case 0:
				wantEqual(t, "value", ctx.Value(poolKey{}), any("kept"))
				if each := (heapAndStacks() - before) / generations; each > 16 {
					t.Errorf("each generation leaves %d bytes", each)
				}
				return nil
			}
			ctx, cancel := context.WithTimeout(ctx, time.Second)
			defer cancel()
			return p.Submit(ctx, again)
		}
		wantErr(t, p.Submit(context.WithValue(t.Context(), poolKey{}, "kept"), again), nil)
		poolShutdown(t, p)
		wantEqual(t, "generations left", left, 0)
	})
}
