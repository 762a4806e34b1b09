package tests

import (
	"context"
	"fmt"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stride-go/stride"
)

func refusing(retryAfter time.Duration) itemFunc {
	return func(context.Context, int) error {
		return fmt.Errorf("get: %w", stride.Overloaded(errBusy, retryAfter))
	}
}

func TestOverloadedKeepsItsError(t *testing.T) {
	wantErr(t, stride.Overloaded(nil, time.Second), nil)
	err := stride.Overloaded(errBusy, time.Second)
	wantMatch(t, err, errBusy, stride.ErrOverloaded)
	wantEqual(t, "message", err.Error(), "busy")
}

func TestRetriesBoundsTheTriesAndOnlyTheLastFails(t *testing.T) {
	forEveryCall(t, func(t *testing.T, c joiningCall) {
		for tries, retries := range map[int]stride.Option{9: {}, 1: stride.Retries(0), 3: stride.Retries(2)} {
			var tasks census
			var l stride.Limiter
			reports := 0
			err := c.run(t.Context(), 1, tasks.watch(refusing(0)), retries, stride.WithLimiter(&l), stride.OnError(func(*stride.ItemError) { reports++ }))
			wantMatch(t, err, errBusy, stride.ErrOverloaded)
			wantEqual(t, "tries", tasks.started, tries)
			wantEqual(t, "calls of OnError", reports, 1)
			wantEqual(t, "Overloaded", int(l.Stats().Overloaded), tries)
		}
	})
}

func TestRefusedItemHoldsNoPlaceInItsPause(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var order []int
		got, err := stride.Map(t.Context(), upTo(3), echoing(func(_ context.Context, i int) error {
			order = append(order, i)
			if len(order) == 1 {
				return stride.Overloaded(errBusy, 0)
			}
			return nil
		}), stride.Workers(1))
		wantErr(t, err, nil)
		wantList(t, "results", got, upTo(3))
		wantList(t, "order", order, []int{0, 1, 2, 0})
	})
}

func TestRefusalsLowerTheLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var l stride.Limiter
		wantErr(t, stride.Each(t.Context(), upTo(32), sleeping(100*time.Millisecond), stride.WithLimiter(&l)), nil)
		before := l.Stats().Limit
		var inside atomic.Int64
		wantErr(t, stride.Each(t.Context(), upTo(300), func(ctx context.Context, i int) error {
			if inside.Add(1) > 4 {
				inside.Add(-1)
				return refusing(0)(ctx, i)
			}
			defer inside.Add(-1)
			return nap(ctx, 100*time.Millisecond)
		}, stride.WithLimiter(&l), stride.Retries(1000)), nil)
		wantBetween(t, "Limit", l.Stats().Limit, 1, before-1)
	})
}

func TestRetryAfterPausesEveryUserOfTheLimiter(t *testing.T) {
	forEveryCall(t, func(t *testing.T, c joiningCall) {
		l := stride.NewLimiter(stride.Fixed(4))
		began := time.Now()
		wantMatch(t, c.run(t.Context(), 1, refusing(time.Minute), stride.WithLimiter(l), stride.Retries(0)), errBusy)
		wantEqual(t, "time of the refusal", time.Since(began), 0)
		wantErr(t, c.run(t.Context(), 4, func(context.Context, int) error {
			wantEqual(t, "start", time.Since(began), time.Minute)
			return nil
		}, stride.WithLimiter(l)), nil)
	})
}

func TestUnbearableRetryAfterFailsAtOnceAndIsKept(t *testing.T) {
	forEveryCall(t, func(t *testing.T, c joiningCall) {
		for retryAfter, timeout := range map[time.Duration]time.Duration{time.Minute + 1: time.Hour, 6 * time.Second: 5 * time.Second} {
			ctx, cancel := context.WithTimeout(t.Context(), timeout)
			defer cancel()
			l := stride.NewLimiter(stride.Fixed(1))
			var tasks census
			began := time.Now()
			wantMatch(t, c.run(ctx, 1, tasks.watch(refusing(retryAfter)), stride.WithLimiter(l)), errBusy, stride.ErrOverloaded)
			wantMatch(t, c.run(ctx, 1, tasks.watch(succeeding), stride.WithLimiter(l)), errBusy, stride.ErrOverloaded)
			wantEqual(t, "tries", tasks.started, 1)
			wantEqual(t, "time", time.Since(began), 0)
			wantErr(t, c.run(t.Context(), 1, succeeding, stride.WithLimiter(l), stride.Patience(time.Hour)), nil)
			wantEqual(t, "a patient caller's wait", time.Since(began), retryAfter)
		}
	})
}

func TestOuterCallDoesNotRepeatWhatAnInnerOneHandled(t *testing.T) {
	forEveryCall(t, func(t *testing.T, c joiningCall) {
		for _, mode := range []stride.Option{{}, stride.KeepGoing()} {
			var outer census
			wantMatch(t, stride.Each(t.Context(), upTo(1), outer.watch(func(ctx context.Context, _ int) error {
				return c.run(ctx, 2, refusing(0), stride.Retries(1), mode)
			})), errBusy, stride.ErrOverloaded)
			wantEqual(t, "outer tries", outer.started, 1)
		}
	})
}

func TestMarkIsUsedUpInACauseToo(t *testing.T) {
	forEveryCall(t, func(t *testing.T, c joiningCall) {
		var outer census
		wantMatch(t, stride.Each(t.Context(), upTo(1), outer.watch(func(ctx context.Context, _ int) (cause error) {
			_ = c.run(ctx, 2, func(ctx context.Context, i int) error {
				if i == 0 {
					time.Sleep(time.Second)
					return refusing(0)(ctx, i)
				}
				<-ctx.Done()
				cause = context.Cause(ctx)
				return nil
			}, stride.Workers(2), stride.Retries(0))
			return cause
		})), errBusy, stride.ErrOverloaded)
		wantEqual(t, "outer tries", outer.started, 1)
	})
}

func TestMarkOfASourceRepeatsNoItem(t *testing.T) {
	forEverySourceCall(t, func(t *testing.T, c sourceCall) {
		var tasks census
		wantMatch(t, stride.Each(t.Context(), upTo(1), func(ctx context.Context, _ int) error {
			return c.run(ctx, thenFail(3, stride.Overloaded(errBusy, 0)), tasks.watch(succeeding))
		}), errBusy, stride.ErrOverloaded)
		wantEqual(t, "started", tasks.started, 3)
	})
}
