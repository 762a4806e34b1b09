package tests

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stride-go/stride"
)

func TestEveryItemRunsOnce(t *testing.T) {
	forEveryCall(t, func(t *testing.T, c joiningCall) {
		for _, n := range []int{0, 1, 2, 33, 1500} {
			runs := make([]int, n) // plain, so that the race detector checks the join
			wantErr(t, c.run(t.Context(), n, func(_ context.Context, i int) error { runs[i]++; return nil }), nil)
			wantList(t, "runs", runs, slices.Repeat([]int{1}, n))
		}
	})
}

func TestCallReturnsOnlyAfterTasksThatIgnoreAFailure(t *testing.T) {
	forEveryCall(t, func(t *testing.T, c joiningCall) {
		var tasks census
		began := time.Now()
		err := c.run(t.Context(), 4, tasks.watch(func(_ context.Context, i int) error {
			if i == 0 {
				time.Sleep(time.Second)
				return errBroken
			}
			time.Sleep(time.Hour)
			return nil
		}), stride.Workers(4))
		wantErr(t, err, errBroken)
		wantEqual(t, "running", tasks.running, 0)
		wantEqual(t, "time", time.Since(began), time.Hour)
	})
}

func TestCallReturnsOnlyAfterItsSourceAndCallbacks(t *testing.T) {
	forEverySourceCall(t, func(t *testing.T, c sourceCall) {
		for slowest := range 3 {
			var ended [3]bool
			dawdle := func(who int) {
				if who == slowest {
					time.Sleep(time.Minute)
				}
				ended[who] = true
			}
			src := func(ctx context.Context, yield func(int) bool) error {
				defer dawdle(0)
				return thenBlock(1)(ctx, yield)
			}
			err := c.run(t.Context(), src, func(context.Context, int) error { return errBroken },
				stride.OnError(func(*stride.ItemError) { dawdle(1) }),
				stride.OnProgress(func(stride.Progress) { dawdle(2) }))
			wantErr(t, err, errBroken)
			wantEqual(t, "source, OnError and OnProgress ended", ended, [3]bool{true, true, true})
		}
	})
}

// libraryGoroutines returns the stacks of the goroutines that the library has started in bubbles.
func libraryGoroutines() (stacks []string) {
	buf := make([]byte, 1<<20)
	for stack := range strings.SplitSeq(string(buf[:runtime.Stack(buf, true)]), "\n\n") {
		if strings.Contains(stack, "synctest bubble") && strings.Contains(stack, "created by github.com/stride-go/stride/") && !strings.Contains(stack, "created by github.com/stride-go/stride/internal/tests.") {
			stacks = append(stacks, stack)
		}
	}
	return stacks
}

func TestCancelledCallLeavesNoGoroutineAndNoPause(t *testing.T) {
	forEveryCall(t, func(t *testing.T, c joiningCall) {
		var events atomic.Int64
		time.AfterFunc(time.Second/2, func() {
			if len(libraryGoroutines()) == 0 {
				t.Error("the goroutines of a running call are not seen")
			}
		})
		began := time.Now()
		err := c.run(stopAfter(t, time.Second), 500, func(ctx context.Context, i int) error {
			events.Add(1)
			if i == 1 {
				return stride.Overloaded(errBusy, 30*time.Second)
			}
			return nap(ctx, time.Hour)
		}, stride.OnProgress(func(stride.Progress) { events.Add(1) }))
		wantErr(t, err, errStopped)
		wantBetween(t, "time", time.Since(began), time.Second, time.Second+time.Microsecond)
		before := events.Load()
		synctest.Wait()
		wantList(t, "goroutines", libraryGoroutines(), nil)
		time.Sleep(2 * time.Hour)
		wantEqual(t, "tries and reports after the return", events.Load()-before, 0)
	})
}

func TestFirstFailureStopsTheWaitingAndIsTheCauseForTheRunning(t *testing.T) {
	forEveryCall(t, func(t *testing.T, c joiningCall) {
		var tasks census
		var causes diary[error]
		err := c.run(t.Context(), 100, tasks.watch(func(ctx context.Context, i int) error {
			if i == 0 {
				time.Sleep(time.Second)
				return errBroken
			}
			<-ctx.Done()
			causes.note(context.Cause(ctx))
			return ctx.Err()
		}), stride.Workers(3))
		wantErr(t, err, errBroken)
		wantEqual(t, "started", tasks.started, 3)
		wantList(t, "causes", causes.entries, []error{errBroken, errBroken})
	})
}

func TestLaterFailureDoesNotReplaceTheFirst(t *testing.T) {
	forEveryCall(t, func(t *testing.T, c joiningCall) {
		errs := []error{errBroken, errBusy}
		wantErr(t, c.run(t.Context(), 2, func(_ context.Context, i int) error {
			time.Sleep(time.Duration(i+1) * time.Second)
			return errs[i]
		}, stride.Workers(2)), errBroken)
	})
}

func TestNothingStartsUnderADoneContext(t *testing.T) {
	forEveryCall(t, func(t *testing.T, c joiningCall) {
		var tasks census
		wantErr(t, c.run(stoppedContext(t), 10, tasks.watch(succeeding)), errStopped)
		wantEqual(t, "started", tasks.started, 0)
	})
}

func TestCancellationWithItemsWaitingReturnsTheCause(t *testing.T) {
	forEveryCall(t, func(t *testing.T, c joiningCall) {
		var tasks census
		err := c.run(stopAfter(t, 1500*time.Millisecond), 10, tasks.watch(func(context.Context, int) error {
			time.Sleep(time.Second)
			return nil
		}), stride.Workers(2))
		wantErr(t, err, errStopped)
		wantEqual(t, "started", tasks.started, 4)
	})
}

func TestTaskThatGivesWayToACancellationHasNotFailed(t *testing.T) {
	forEveryCall(t, func(t *testing.T, c joiningCall) {
		l := stride.NewLimiter(stride.Fixed(3))
		err := c.run(stopAfter(t, time.Second), 3, func(ctx context.Context, i int) error {
			<-ctx.Done()
			return []error{ctx.Err(), fmt.Errorf("get: %w", ctx.Err()), fmt.Errorf("get: %w", context.Cause(ctx))}[i]
		}, stride.WithLimiter(l), stride.KeepGoing(), stride.OnError(func(e *stride.ItemError) { t.Errorf("OnError(%v)", e) }))
		wantErr(t, err, errStopped)
		s := l.Stats()
		wantEqual(t, "tries counted", s.Succeeded+s.Failed+s.Overloaded, 0)
	})
}

func TestTasksOwnTimeoutIsAFailure(t *testing.T) {
	forEveryCall(t, func(t *testing.T, c joiningCall) {
		err := c.run(t.Context(), 1, func(ctx context.Context, _ int) error {
			ctx, cancel := context.WithTimeout(ctx, time.Second)
			defer cancel()
			return nap(ctx, time.Hour)
		}, stride.KeepGoing())
		wantEqual(t, "failures", len(stride.Failures(err)), 1)
		wantMatch(t, err, context.DeadlineExceeded)
	})
}

func TestFailureOutranksTheCause(t *testing.T) {
	forEveryCall(t, func(t *testing.T, c joiningCall) {
		wantErr(t, c.run(stopAfter(t, time.Second), 5, func(ctx context.Context, _ int) error {
			<-ctx.Done()
			return errBroken
		}, stride.Workers(1)), errBroken)
	})
}

func TestCancellationThatLeavesNothingUndoneIsNoError(t *testing.T) {
	forEveryCall(t, func(t *testing.T, c joiningCall) {
		wantErr(t, c.run(stopAfter(t, time.Second), 2, func(ctx context.Context, _ int) error {
			<-ctx.Done()
			return nil
		}, stride.Workers(3)), nil) // With a place to spare, Consume has seen its source end.
	})
}

func TestCancellationEndsTheWaitForASharedLimiter(t *testing.T) {
	forEveryCall(t, func(t *testing.T, c joiningCall) {
		l := stride.NewLimiter(stride.Fixed(1))
		defer occupy(t, l, 1)()
		var tasks census
		wantErr(t, c.run(stopAfter(t, time.Second), 5, tasks.watch(succeeding), stride.WithLimiter(l)), errStopped)
		wantEqual(t, "started", tasks.started, 0)
		wantEqual(t, "Waiting", l.Stats().Waiting, 0)
	})
}

func TestNoItemWaitsBehindASlowTask(t *testing.T) {
	forEveryCall(t, func(t *testing.T, c joiningCall) {
		// Two places are slow throughout, so the other two run one item a second each.
		const n = 12
		starts, began := make([]time.Duration, n), time.Now()
		wantErr(t, c.run(t.Context(), n, func(ctx context.Context, i int) error {
			starts[i] = time.Since(began)
			if i < 2 {
				return nap(ctx, time.Hour)
			}
			return nap(ctx, time.Second)
		}, stride.Workers(4)), nil)
		for i := 2; i < n; i++ {
			wantEqual(t, fmt.Sprint("start of item ", i), starts[i], time.Duration(i/2-1)*time.Second)
		}
	})
}
