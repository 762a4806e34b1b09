package tests

import (
	"context"
	"errors"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stride-go/stride"
)

func explode() { panic("boom") }

// forBothEscapes checks that call panics when escape does, and exits when that does.
func forBothEscapes(t *testing.T, call func(escape func())) {
	t.Helper()
	p := wantPanicError(t, "boom", func() { call(explode) })
	if !strings.Contains(p.Error(), "tests.explode") {
		t.Errorf("the message lacks the stack of the panic:\n%v", p)
	}
	wantEqual(t, "ending after Goexit", endingOf(func() { call(runtime.Goexit) }), ending{})
}

func TestEscapeFromATaskCancelsJoinsAndFreesItsPlace(t *testing.T) {
	forEveryCall(t, func(t *testing.T, c joiningCall) {
		l := stride.NewLimiter(stride.Fixed(3))
		var tasks census
		forBothEscapes(t, func(escape func()) {
			_ = c.run(t.Context(), 50, tasks.watch(func(ctx context.Context, i int) error {
				if i == 2 {
					time.Sleep(time.Second)
					escape()
				}
				<-ctx.Done()
				time.Sleep(time.Second)
				return errBroken
			}), stride.WithLimiter(l), stride.KeepGoing())
		})
		wantEqual(t, "started in two calls", tasks.started, 6)
		wantEqual(t, "running", tasks.running, 0)
		wantEqual(t, "places held", l.Stats().Running, 0)
	})
}

func TestEscapeOutranksAnEarlierFailure(t *testing.T) {
	forEveryCall(t, func(t *testing.T, c joiningCall) {
		forBothEscapes(t, func(escape func()) {
			_ = c.run(t.Context(), 2, func(ctx context.Context, i int) error {
				if i == 1 {
					<-ctx.Done()
					escape()
				}
				time.Sleep(time.Second)
				return errBroken
			}, stride.Workers(2))
		})
	})
}

func TestEscapeFromACallbackCancelsTheCall(t *testing.T) {
	forEveryCall(t, func(t *testing.T, c joiningCall) {
		for _, callback := range []func(escape func()) stride.Option{
			func(escape func()) stride.Option { return stride.OnError(func(*stride.ItemError) { escape() }) },
			func(escape func()) stride.Option { return stride.OnProgress(func(stride.Progress) { escape() }) },
		} {
			forBothEscapes(t, func(escape func()) {
				_ = c.run(t.Context(), 4, func(ctx context.Context, i int) error {
					if i > 1 {
						<-ctx.Done()
					}
					return errBroken
				}, stride.Workers(4), stride.KeepGoing(), stride.Recover(), callback(escape))
			})
		}
	})
}

func TestEscapeFromASourceCancelsTheCall(t *testing.T) {
	forEverySourceCall(t, func(t *testing.T, c sourceCall) {
		forBothEscapes(t, func(escape func()) {
			_ = c.run(t.Context(), func(_ context.Context, yield func(int) bool) error {
				yield(0)
				time.Sleep(time.Second)
				escape()
				return nil
			}, func(ctx context.Context, _ int) error { <-ctx.Done(); return nil }, stride.Recover())
		})
	})
}

func TestEscapeCrossesNestedCallsWrappedOnce(t *testing.T) {
	forEveryCall(t, func(t *testing.T, c joiningCall) {
		var l stride.Limiter
		forBothEscapes(t, func(escape func()) {
			_ = c.run(t.Context(), 2, func(ctx context.Context, _ int) error {
				return l.Do(ctx, func(ctx context.Context) error {
					return c.run(ctx, 2, func(context.Context, int) error { escape(); return nil })
				})
			})
		})
		wantEqual(t, "places held", l.Stats().Running, 0)
	})
}

func TestEscapeFromAStageComesAfterItsJoin(t *testing.T) {
	forEverySourceCall(t, func(t *testing.T, c sourceCall) {
		var tasks census
		forBothEscapes(t, func(escape func()) {
			_ = c.run(t.Context(), stride.Pipe(thenBlock(2), echoing(tasks.watch(func(_ context.Context, i int) error {
				time.Sleep(time.Second)
				if i == 1 {
					escape()
				}
				time.Sleep(time.Hour)
				return nil
			})), stride.Workers(2)), succeeding)
		})
		wantEqual(t, "running", tasks.running, 0)
	})
}

func TestEscapeAfterBreakIsNotLost(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		forBothEscapes(t, func(escape func()) {
			for _, err := range stride.Stream(t.Context(), thenBlock(2), echoing(func(ctx context.Context, i int) error {
				if i == 1 {
					<-ctx.Done()
					escape()
				}
				return nap(ctx, time.Second)
			}), stride.Workers(2)) {
				wantErr(t, err, nil)
				break
			}
		})
	})
}

func TestRecoverMakesAPanicTheTasksErrorAndNeverRepeatsIt(t *testing.T) {
	forEveryCall(t, func(t *testing.T, c joiningCall) {
		var tasks census
		refusal := stride.Overloaded(errBusy, 0)
		fn := tasks.watch(func(_ context.Context, i int) error {
			if i%2 == 1 {
				panic(refusal)
			}
			return nil
		})
		err := c.run(t.Context(), 10, fn, stride.Recover(), stride.KeepGoing(), stride.Workers(1))
		wantEqual(t, "failures", len(stride.Failures(err)), 5)
		wantEqual(t, "started", tasks.started, 10)
		wantMatch(t, err, errBusy)

		err = c.run(t.Context(), 10, fn, stride.Recover())
		p, ok := errors.AsType[*stride.PanicError](err)
		if !ok || error(p) != err || p.Value != refusal {
			t.Errorf("got %v, want the *PanicError itself", err)
		}
	})
}

func TestRecoverLetsGoexitThrough(t *testing.T) {
	forEveryCall(t, func(t *testing.T, c joiningCall) {
		wantEqual(t, "ending", endingOf(func() {
			_ = c.run(t.Context(), 1, func(context.Context, int) error { runtime.Goexit(); return nil }, stride.Recover())
		}), ending{})
	})
}
