package tests

import (
	"context"
	"iter"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stride-go/stride"
)

// gather returns at most n items of src.
func gather[T any](ctx context.Context, src stride.Source[T], n int) (items []T, _ error) {
	err := src(ctx, func(item T) bool {
		items = append(items, item)
		return len(items) < n
	})
	return items, err
}

// pairs gives each index with its error.
func pairs(errs ...error) iter.Seq2[int, error] { return slices.All(errs) }

func TestFromSourcesStopWhenToldTo(t *testing.T) {
	for name, three := range map[string]func() stride.Source[int]{
		"FromSlice": func() stride.Source[int] { return stride.FromSlice(upTo(3)) },
		"FromSeq":   func() stride.Source[int] { return stride.FromSeq(slices.Values(upTo(3))) },
		"FromSeq2":  func() stride.Source[int] { return stride.FromSeq2(pairs(nil, nil, nil)) },
		"FromChan": func() stride.Source[int] {
			ch := make(chan int, 3)
			for i := range 3 {
				ch <- i
			}
			close(ch)
			return stride.FromChan(ch)
		},
	} {
		t.Run(name, func(t *testing.T) {
			for _, n := range []int{2, 9} {
				got, err := gather(t.Context(), three(), n)
				wantErr(t, err, nil)
				wantList(t, "items", got, upTo(min(n, 3)))
			}
			got, err := gather(stoppedContext(t), three(), 9)
			wantErr(t, err, errStopped)
			wantList(t, "items under a done context", got, nil)
		})
	}
}

func TestFromSeq2EndsAtTheFirstError(t *testing.T) {
	got, err := gather(t.Context(), stride.FromSeq2(pairs(nil, errSource, nil, errBroken)), 9)
	wantErr(t, err, errSource)
	wantList(t, "items", got, []int{0})
}

func TestFromChanUnblocksItself(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		_, err := gather(stopAfter(t, time.Second), stride.FromChan(make(chan int)), 1)
		wantErr(t, err, errStopped)
	})
}

func TestSourceErrorComesAfterItsItemsAndCancelsNothing(t *testing.T) {
	forEverySourceCall(t, func(t *testing.T, c sourceCall) {
		began := time.Now()
		wantErr(t, c.run(t.Context(), thenFail(6, errSource), sleeping(time.Second), stride.Workers(2), stride.Buffer(10)), errSource)
		wantEqual(t, "time", time.Since(began), 3*time.Second)
	})
}

func TestSourceErrorIsOutranked(t *testing.T) {
	forEverySourceCall(t, func(t *testing.T, c sourceCall) {
		wantErr(t, c.run(t.Context(), thenFail(1, errSource), func(context.Context, int) error {
			time.Sleep(time.Second)
			return errBroken
		}), errBroken)
		wantErr(t, c.run(stopAfter(t, time.Second), thenFail(1, errSource), sleeping(time.Hour)), errStopped)
	})
}

func TestSourceThatEndsAfterACancellationLeftWorkUndone(t *testing.T) {
	forEverySourceCall(t, func(t *testing.T, c sourceCall) {
		for _, last := range []error{nil, errSource} {
			src := func(ctx context.Context, _ func(int) bool) error { <-ctx.Done(); return last }
			wantErr(t, c.run(stopAfter(t, time.Second), src, succeeding), errStopped)
		}
	})
}

func TestItemsReadAheadDoNotRunAfterAFailure(t *testing.T) {
	forEverySourceCall(t, func(t *testing.T, c sourceCall) {
		var offered atomic.Int64
		var tasks census
		wantErr(t, c.run(t.Context(), endless(&offered), tasks.watch(func(context.Context, int) error {
			time.Sleep(time.Second)
			return errBroken
		}), stride.Workers(1), stride.Buffer(20)), errBroken)
		wantBetween(t, "offered", offered.Load(), 21, 23)
		wantEqual(t, "started", tasks.started, 1)
	})
}

func TestYieldAfterTheSourceHasReturnedIsRefused(t *testing.T) {
	forEverySourceCall(t, func(t *testing.T, c sourceCall) {
		var kept func(int) bool
		var tasks census
		wantErr(t, c.run(t.Context(), func(_ context.Context, yield func(int) bool) error { kept = yield; return nil }, tasks.watch(succeeding)), nil)
		wantEqual(t, "yield", kept(0), false)
		synctest.Wait()
		wantEqual(t, "started", tasks.started, 0)
	})
}

func TestConsumeLosesAtMostOneItem(t *testing.T) {
	for name, options := range map[string]func(*testing.T) []stride.Option{
		"self-sizing": func(*testing.T) []stride.Option { return nil },
		"fixed":       func(*testing.T) []stride.Option { return []stride.Option{stride.Workers(8)} },
		"under Rate": func(*testing.T) []stride.Option {
			return []stride.Option{stride.Workers(8), stride.Rate(rateFunc(func(ctx context.Context) error { return nap(ctx, 3*time.Second) }))}
		},
		"on a busy limiter": func(t *testing.T) []stride.Option {
			l := stride.NewLimiter(stride.Fixed(8))
			t.Cleanup(occupy(t, l, 7))
			return []stride.Option{stride.WithLimiter(l)}
		},
	} {
		bubble(t, name, func(t *testing.T) {
			var offered atomic.Int64
			var tasks census
			err := stride.Consume(stopAfter(t, 10500*time.Millisecond), endless(&offered), tasks.watch(sleeping(time.Second)), options(t)...)
			wantErr(t, err, errStopped)
			wantBetween(t, "taken and never run", int(offered.Load())-tasks.started, 0, 1)
		})
	}
}
