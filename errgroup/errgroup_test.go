package errgroup_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stride-go/stride"
	"github.com/stride-go/stride/errgroup"
	"github.com/stride-go/stride/internal/expect"
)

var errFirst, errSecond = errors.New("first"), errors.New("second")

func after(d time.Duration, err error) func() error {
	return func() error { time.Sleep(d); return err }
}

// forLimitsOfTwo runs a test in a bubble for each way to let two functions run at once.
func forLimitsOfTwo(t *testing.T, test func(t *testing.T, limit func(*errgroup.Group))) {
	for name, limit := range map[string]func(*errgroup.Group){
		"SetLimit":        func(g *errgroup.Group) { g.SetLimit(2) },
		"SetLimiter":      func(g *errgroup.Group) { g.SetLimiter(stride.NewLimiter(stride.Fixed(2))) },
		"a small share":   func(g *errgroup.Group) { g.SetLimit(2); g.SetLimiter(stride.NewLimiter(stride.Fixed(3))) },
		"a small limiter": func(g *errgroup.Group) { g.SetLimit(3); g.SetLimiter(stride.NewLimiter(stride.Fixed(2))) },
	} {
		t.Run(name, func(t *testing.T) { synctest.Test(t, func(t *testing.T) { test(t, limit) }) })
	}
}

// timeFor is how long g takes for n functions of the given length.
func timeFor(t *testing.T, g *errgroup.Group, n int, each time.Duration) time.Duration {
	t.Helper()
	began := time.Now()
	for range n {
		g.Go(after(each, nil))
	}
	expect.Equal(t, "Wait", g.Wait(), nil)
	return time.Since(began)
}

func TestZeroGroupAndNegativeLimitRunAllAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var g errgroup.Group
		expect.Equal(t, "time", timeFor(t, &g, 500, time.Second), time.Second)
		g.SetLimit(0)
		expect.Equal(t, "TryGo at a limit of 0", g.TryGo(after(0, nil)), false)
		g.SetLimit(-1)
		expect.Equal(t, "time", timeFor(t, &g, 500, time.Second), time.Second)
	})
}

func TestGoWaitsForTheLimit(t *testing.T) {
	forLimitsOfTwo(t, func(t *testing.T, limit func(*errgroup.Group)) {
		var g errgroup.Group
		limit(&g)
		expect.Equal(t, "time", timeFor(t, &g, 10, time.Second), 5*time.Second)
	})
}

func TestRefusedTryGoRunsNothingAndKeepsNothing(t *testing.T) {
	forLimitsOfTwo(t, func(t *testing.T, limit func(*errgroup.Group)) {
		var g errgroup.Group
		limit(&g)
		for range 3 {
			expect.Equal(t, "TryGo", g.TryGo(after(time.Second, nil)), true)
			expect.Equal(t, "a second", g.TryGo(after(time.Second, nil)), true)
			expect.Equal(t, "a third", g.TryGo(after(0, errFirst)), false)
			expect.Equal(t, "Wait", g.Wait(), nil)
		}
	})
}

func TestFirstErrorCancelsAtOnceAndLaterFunctionsStillRun(t *testing.T) {
	forLimitsOfTwo(t, func(t *testing.T, limit func(*errgroup.Group)) {
		g, ctx := errgroup.WithContext(t.Context())
		limit(g)
		began := time.Now()
		g.Go(after(time.Minute, errSecond))
		g.Go(after(time.Second, errFirst))
		<-ctx.Done()
		expect.Equal(t, "time of the cancellation", time.Since(began), time.Second)
		expect.Equal(t, "cause", context.Cause(ctx), errFirst)
		g.Go(after(time.Hour, nil))
		expect.Equal(t, "Wait", g.Wait(), errFirst)
		expect.Equal(t, "time", time.Since(began), time.Hour+time.Second)
		expect.Equal(t, "a second Wait", g.Wait(), errFirst)
	})
}

func TestWaitCancelsTheContext(t *testing.T) {
	g, ctx := errgroup.WithContext(t.Context())
	g.Go(ctx.Err)
	expect.Equal(t, "Wait", g.Wait(), nil)
	expect.Equal(t, "cause", context.Cause(ctx), context.Canceled)
}

func TestErrorOfACancelledFunctionIsReturnedAsItIs(t *testing.T) {
	forLimitsOfTwo(t, func(t *testing.T, limit func(*errgroup.Group)) {
		parent, cancel := context.WithCancelCause(t.Context())
		cancel(errFirst)
		g, ctx := errgroup.WithContext(parent)
		limit(g)
		g.Go(ctx.Err)
		expect.Equal(t, "Wait", g.Wait(), context.Canceled)
	})
}

func TestGoexitFreesThePlace(t *testing.T) {
	forLimitsOfTwo(t, func(t *testing.T, limit func(*errgroup.Group)) {
		var g errgroup.Group
		limit(&g)
		for range 5 {
			g.Go(func() error { runtime.Goexit(); return errFirst })
		}
		expect.Equal(t, "time", timeFor(t, &g, 2, time.Second), time.Second)
	})
}

func TestChangingALimitInUsePanics(t *testing.T) {
	forLimitsOfTwo(t, func(t *testing.T, limit func(*errgroup.Group)) {
		var g errgroup.Group
		limit(&g)
		g.Go(after(time.Second, nil))
		for _, change := range []func(){func() { g.SetLimit(5) }, func() { g.SetLimiter(nil) }} {
			func() {
				defer func() {
					expect.Equal(t, "panic", fmt.Sprint(recover()), "errgroup: modify limit while 1 goroutines in the group are still active")
				}()
				change()
			}()
		}
		expect.Equal(t, "Wait", g.Wait(), nil)
		limit(&g)
	})
}

func TestPanicEndsTheProgram(t *testing.T) {
	const variable = "ERRGROUP_TEST_PANIC"
	if os.Getenv(variable) != "" {
		var g errgroup.Group
		g.SetLimiter(nil)
		g.Go(func() error { panic("boom") })
		time.Sleep(time.Minute)
		return
	}
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestPanicEndsTheProgram$")
	child.Env = append(os.Environ(), variable+"=1")
	if out, err := child.CombinedOutput(); err == nil || !strings.Contains(string(out), "panic: boom") {
		t.Errorf("the program ended with %v:\n%s", err, out)
	}
}

func TestNilLimiterSendsASmallFanOutInOneWave(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var g errgroup.Group
		g.SetLimiter(nil)
		if took := timeFor(t, &g, 32, 500*time.Millisecond); took >= time.Second {
			t.Errorf("took %v, which is more than one wave", took)
		}
	})
}

func TestGroupsShareALimiter(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := stride.NewLimiter(stride.Fixed(3))
		began := time.Now()
		var groups sync.WaitGroup
		for range 3 {
			groups.Go(func() {
				var g errgroup.Group
				g.SetLimiter(l)
				timeFor(t, &g, 4, time.Second)
			})
		}
		groups.Wait()
		expect.Equal(t, "time", time.Since(began), 4*time.Second)
		expect.Equal(t, "Succeeded", l.Stats().Succeeded, 12)
	})
}

func TestGroupBorrowsThePlaceOfTheTaskAroundIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := stride.NewLimiter(stride.Fixed(1))
		expect.Equal(t, "Do", l.Do(t.Context(), func(ctx context.Context) error {
			g, _ := errgroup.WithContext(ctx)
			g.SetLimiter(l)
			expect.Equal(t, "time", timeFor(t, g, 3, time.Second), 3*time.Second)
			return nil
		}), nil)
	})
}

func TestOverloadedLowersTheLimitAndRepeatsNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := new(stride.Limiter)
		var warm errgroup.Group
		warm.SetLimiter(l)
		timeFor(t, &warm, 32, 500*time.Millisecond)
		before := l.Stats().Limit

		err := new(stride.Limiter).Do(t.Context(), func(context.Context) error {
			var g errgroup.Group
			g.SetLimiter(l)
			for range 100 {
				g.Go(after(time.Millisecond, stride.Overloaded(errFirst, 0)))
			}
			return g.Wait()
		})
		expect.Equal(t, "the error matches both", errors.Is(err, errFirst) && errors.Is(err, stride.ErrOverloaded), true)
		expect.Equal(t, "Overloaded", l.Stats().Overloaded, 100)
		expect.Equal(t, "the limit fell", l.Stats().Limit < before, true)
	})
}
