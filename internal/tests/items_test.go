package tests

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stride-go/stride"
)

var ownSize = stride.Size(func(i int) int64 { return int64(i) })

func TestMisusedItemOptionsNameTheCause(t *testing.T) {
	ctx, one := t.Context(), upTo(1)
	for want, misuse := range map[string]func(){
		"Budget needs Size":                       func() { _ = stride.Each(ctx, one, succeeding, stride.Budget(1)) },
		"Size is for string, but this Each has":   func() { _ = stride.Each(ctx, one, succeeding, stride.Size(func(string) int64 { return 0 })) },
		"OnDrop is for bool, but this Stream has": func() { stride.Stream(ctx, stride.FromSlice(one), echoing(succeeding), stride.OnDrop(func(bool) {})) },
		"NewestFirst does not apply to Each":      func() { _ = stride.Each(ctx, one, succeeding, stride.NewestFirst()) },
		"Size does not apply to NewPool":          func() { stride.NewPool(ownSize) },
		"SerialBy does not apply to ConsumeByKey": func() {
			_ = sourceCalls[1].run(ctx, stride.FromSlice(one), succeeding, stride.SerialBy(func(i int) int { return i }))
		},
		"WithLimiter does not apply to KeyedLimiter.Do": func() {
			_ = new(stride.KeyedLimiter[int]).Do(ctx, 0, poolNothing, stride.WithLimiter(new(stride.Limiter)))
		},
		"Blocking: wait is nil": func() { _ = stride.Blocking(ctx, nil) },
	} {
		if got := fmt.Sprint(endingOf(misuse).panicked); !strings.Contains(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestLargeItemRunsAloneAndInItsTurn(t *testing.T) {
	forEveryCall(t, func(t *testing.T, c joiningCall) {
		var tasks census
		size := func(i int) int64 { return map[int]int64{5: 1000, 6: -1}[i] + 1 }
		began := time.Now()
		wantErr(t, c.run(t.Context(), 14, tasks.watch(func(ctx context.Context, i int) error {
			if i == 5 {
				wantEqual(t, "the large item's start", time.Since(began), 2*time.Second)
			}
			return nap(ctx, time.Second)
		}), stride.Size(size), stride.Budget(4), stride.Workers(8)), nil)
		wantEqual(t, "peak", tasks.peak, 5)
		wantEqual(t, "time", time.Since(began), 5*time.Second)
	})
}

type bucket struct{ diary[int] }

func (b *bucket) WaitN(_ context.Context, n int) error { b.note(n); return nil }
func (b *bucket) Burst() int                           { return 4 }

func TestSizeRateIsAwaitedInPiecesAndLargestFirstKeepsIndexes(t *testing.T) {
	var b bucket
	got, err := stride.Map(t.Context(), []int{3, 0, 9}, echoing(succeeding), ownSize, stride.SizeRate(&b), stride.LargestFirst(), stride.Workers(1))
	wantErr(t, err, nil)
	wantList(t, "results", got, []int{3, 0, 9})
	wantList(t, "waits", b.entries, []int{4, 4, 1, 3})
}

func TestPanicInSizeOrKeyReachesTheCaller(t *testing.T) {
	forEveryCall(t, func(t *testing.T, c joiningCall) {
		_ = wantPanicError(t, "boom", func() { _ = c.run(t.Context(), 3, succeeding, stride.Size(func(int) int64 { explode(); return 0 })) })
	})
}

func TestNewestFirstGoesDepthFirst(t *testing.T) {
	var order []int
	wantErr(t, stride.Walk(t.Context(), []int{1}, func(_ context.Context, i int, add func(int)) error {
		order = append(order, i)
		if i < 4 {
			add(2 * i)
			add(2*i + 1)
		}
		return nil
	}, stride.NewestFirst(), stride.Workers(1)), nil)
	wantList(t, "order", order, []int{1, 3, 7, 6, 2, 5, 4})
}

func TestKeysTakeTurnsAndKeepTheirOrder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var order []int
		wantErr(t, stride.Each(t.Context(), []int{10, 11, 12, 20, 21, 30}, func(_ context.Context, i int) error {
			order = append(order, i)
			return nil
		}, stride.PerKey(func(i int) int { return i / 10 }, stride.Bounds{Min: 5}), stride.Workers(1)), nil)
		wantList(t, "order", order, []int{10, 20, 30, 11, 21, 12})
	})
}

func TestEachKeyFindsItsOwnLimitAndKeepsItsRefusals(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l, began := stride.NewLimiter(stride.Fixed(200)), time.Now()
		slots := []int64{0, 3, 40}
		var inside, refused, last [3]atomic.Int64
		err := stride.Each(t.Context(), upTo(3000), func(ctx context.Context, i int) error {
			k := i % 3
			defer inside[k].Add(-1)
			if inside[k].Add(1) > slots[k] {
				refused[k].Add(1)
				return stride.Overloaded(errBusy, map[int]time.Duration{0: 20 * time.Second}[k])
			}
			defer func() { last[k].Store(int64(time.Since(began))) }()
			return nap(ctx, 100*time.Millisecond+time.Duration(i)*time.Microsecond)
		}, stride.PerKey(func(i int) int { return i % 3 }, stride.Bounds{}), stride.WithLimiter(l), stride.KeepGoing())
		wantEqual(t, "failures", len(stride.Failures(err)), 1000)
		wantBetween(t, "the small key's time", time.Duration(last[1].Load()), 0, 45*time.Second)
		wantBetween(t, "the large key's time", time.Duration(last[2].Load()), 0, 5*time.Second)
		wantBetween(t, "tries of the dead key", refused[0].Load(), 5, 200)
		wantEqual(t, "refusals that the limiter saw", l.Stats().Overloaded, 0)
	})
}

func TestSlowKeysDoNotTakeOverTheWorkers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began := time.Now()
		var healthy atomic.Int64
		wantErr(t, stride.Each(t.Context(), upTo(10_000), func(ctx context.Context, i int) error {
			if i%100 < 5 {
				return nap(ctx, time.Second)
			}
			defer func() { healthy.Store(int64(time.Since(began))) }()
			return nap(ctx, 20*time.Millisecond)
		}, stride.PerKey(func(i int) int { return i % 100 }, stride.Bounds{}), stride.Workers(20)), nil)
		wantBetween(t, "the healthy keys' time, 9.5 s alone", time.Duration(healthy.Load()), 0, 12*time.Second)
	})
}

func TestBatchHandsOnItsPartWhenItIsCancelled(t *testing.T) {
	for _, maxWait := range []time.Duration{0, time.Hour} {
		synctest.Test(t, func(t *testing.T) {
			var skipped []int
			err := stride.Consume(stopAfter(t, time.Second), stride.Batch(thenBlock(7), 5, maxWait), func(context.Context, []int) error { return nil },
				stride.OnSkip(func(batch []int) { skipped = append(skipped, batch...) }))
			wantErr(t, err, errStopped)
			wantList(t, "skipped", skipped, []int{5, 6})
		})
	}
}

func needsOf(graph map[int][]int) func(int) []int { return func(i int) []int { return graph[i] } }

func TestGraphStartsTheLongestChainFirst(t *testing.T) {
	needs := needsOf(map[int][]int{1: {2, 9, 2}, 2: {3}, 3: {4}})
	for _, tt := range []struct {
		size stride.Option
		want []int
	}{{stride.Option{}, []int{4, 3, 9, 2, 1}}, {stride.Size(func(i int) int64 { return int64(i * i) }), []int{9, 4, 3, 2, 1}}} {
		var order []int
		wantErr(t, stride.Graph(t.Context(), []int{1, 3}, needs, func(_ context.Context, i int) error {
			order = append(order, i)
			return nil
		}, stride.Workers(1), tt.size), nil)
		wantList(t, "order", order, tt.want)
	}
}

func TestGraphSkipsOnlyWhatNeedsAFailure(t *testing.T) {
	var skipped []int
	var tasks census
	err := stride.Graph(t.Context(), []int{1, 5}, needsOf(map[int][]int{1: {2, 3}, 2: {4}, 3: {4}, 5: {6}}), tasks.watch(func(_ context.Context, i int) error {
		return map[int]error{4: errBroken}[i]
	}), stride.KeepGoing(), stride.OnSkip(func(i int) { skipped = append(skipped, i) }))
	slices.Sort(skipped)
	wantList(t, "skipped", skipped, []int{1, 2, 3})
	wantEqual(t, "started", tasks.started, 3)
	wantEqual(t, "error", err.Error(), "broken")
}

func TestGraphNamesItsCycleAndRunsNothing(t *testing.T) {
	var tasks census
	err := stride.Graph(t.Context(), []int{7, 1}, needsOf(map[int][]int{1: {2}, 2: {7, 3}, 3: {4}, 4: {2}}), tasks.watch(succeeding))
	cycle, _ := errors.AsType[*stride.CycleError](err)
	wantList(t, "cycle", cycle.Items, []any{2, 3, 4})
	wantEqual(t, "error", err.Error(), "stride: cycle: 2 needs 3 needs 4 needs 2")
	wantEqual(t, "started", tasks.started, 0)
}

func TestSinkEmitsInOrderAndStopsAtTheFirstFailure(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var emitted diary[int]
		s := stride.NewSink(t.Context(), echoing(func(ctx context.Context, i int) error {
			return errors.Join(nap(ctx, time.Duration(9-i)*time.Second), map[int]error{6: errBroken}[i])
		}), func(i int) error { emitted.note(i); return nil }, stride.Workers(8))
		for i := range 9 {
			wantErr(t, s.Send(i), nil)
			if i == 3 {
				wantErr(t, s.Flush(), nil)
				wantList(t, "emitted by Flush", emitted.entries, upTo(4))
			}
		}
		for _, call := range []func() error{s.Flush, func() error { return s.Send(0) }, s.Close, s.Close} {
			wantMatch(t, call(), errBroken)
		}
		wantList(t, "emitted", emitted.entries, upTo(6))
	})
}

func TestSinkEndsInEveryWay(t *testing.T) {
	ignore := func(int) error { return nil }
	bubble(t, "KeepGoing", func(t *testing.T) {
		s := stride.NewSink(t.Context(), echoing(failingInReverse(2)), ignore, stride.KeepGoing())
		wantErr(t, errors.Join(s.Send(0), s.Send(1), s.Flush()), nil)
		wantList(t, "failed", failedIndexes(s.Close()), []int{0, 1})
		wantMatch(t, s.Send(2), stride.ErrClosed)
	})
	bubble(t, "emit's error", func(t *testing.T) {
		s := stride.NewSink(t.Context(), echoing(succeeding), func(int) error { return errSource })
		wantErr(t, s.Send(0), nil)
		wantErr(t, s.Flush(), errSource)
		wantErr(t, s.Close(), errSource)
	})
	bubble(t, "cancellation", func(t *testing.T) {
		s := stride.NewSink(stoppedContext(t), echoing(succeeding), ignore)
		wantErr(t, s.Send(0), errStopped)
		wantErr(t, s.Close(), errStopped)
	})
	bubble(t, "panic", func(t *testing.T) {
		s := stride.NewSink(t.Context(), echoing(succeeding), func(int) error { explode(); return nil })
		wantErr(t, s.Send(0), nil)
		_ = wantPanicError(t, "boom", func() { _ = s.Flush() })
		_, returned := errors.AsType[*stride.PanicError](s.Close())
		wantEqual(t, "Close returns the panic", returned, true)
	})
}
