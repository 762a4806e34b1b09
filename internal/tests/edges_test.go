package tests

import (
	"context"
	"errors"
	"runtime"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stride-go/stride"
)

func oneKey(b stride.Bounds) stride.Option { return stride.PerKey(func(int) int { return 0 }, b) }

func TestPausedKeyHoldsNoPlaceUnderRate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began := time.Now()
		var waits, healthy atomic.Int64
		var refused atomic.Bool
		src := func(ctx context.Context, yield func(int) bool) error {
			for i := 0; i < 48 && yield(i); i++ {
				if i == 7 {
					time.Sleep(time.Second)
				}
			}
			return nil
		}
		wantErr(t, stride.Consume(t.Context(), src, func(ctx context.Context, i int) error {
			if i >= 8 {
				defer func() { healthy.Store(int64(time.Since(began))) }()
				return nap(ctx, time.Second)
			}
			if !refused.Swap(true) {
				return stride.Overloaded(errBusy, time.Minute)
			}
			return nil
		}, stride.PerKey(func(i int) bool { return i < 8 }, stride.Fixed(8)), stride.Workers(8),
			stride.Rate(rateFunc(func(ctx context.Context) error { return nap(ctx, time.Duration(waits.Add(1))*ms) }))), nil)
		wantBetween(t, "the healthy key's time, 6 s alone", time.Duration(healthy.Load()), 0, 7*time.Second)
	})
}

func TestItemsAfterAFailureAwaitNoRateUnderPerKey(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var waits atomic.Int64
		_, err := drain(stride.Stream(t.Context(), stride.FromSlice(upTo(500)), echoing(func(ctx context.Context, i int) error {
			if i == 0 {
				return nap(ctx, time.Minute)
			}
			time.Sleep(time.Second)
			return errBroken
		}), oneKey(stride.Fixed(2)), stride.Workers(2), stride.Rate(rateFunc(func(context.Context) error { waits.Add(1); return nil }))))
		wantErr(t, err, errBroken)
		wantEqual(t, "waits", waits.Load(), 2)
	})
}

// It needs a race between two workers, and so many rounds.
func TestKeyWithNoTaskDoesNotHoldUpTheJoin(t *testing.T) {
	for began := time.Now(); time.Since(began) < 4*time.Second && !t.Failed(); {
		synctest.Test(t, func(t *testing.T) {
			began := time.Now()
			_ = stride.Each(t.Context(), upTo(64), func(_ context.Context, i int) error {
				if i%2 == 1 {
					return stride.Overloaded(errBusy, time.Minute)
				}
				return nil
			}, stride.PerKey(func(i int) int { return i / 2 }, stride.Fixed(1)), stride.Workers(8), stride.Retries(0), stride.KeepGoing())
			wantBetween(t, "time", time.Since(began), 0, time.Second)
		})
	}
}

func TestRetryAfterEndsBeforeTheDeadlineWithTheRefusal(t *testing.T) {
	for _, deadline := range []time.Duration{time.Second, 2100 * ms} {
		for i := 0; i < 20 && !t.Failed(); i++ {
			synctest.Test(t, func(t *testing.T) {
				ctx, cancel := context.WithTimeout(t.Context(), deadline)
				defer cancel()
				wantMatch(t, stride.Do(ctx, func(context.Context) error { return stride.Overloaded(errBusy, time.Second) }), errBusy)
			})
		}
	}
}

func TestJitterDoesNotPassTheDeadline(t *testing.T) {
	for i := 0; i < 20 && !t.Failed(); i++ {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), 2100*ms)
			defer cancel()
			wantMatch(t, stride.Each(ctx, upTo(1), refusing(time.Second)), errBusy)
		})
	}
}

func TestEscapeFromSizeSkipsWhatWasTaken(t *testing.T) {
	for name, escape := range map[string]func(){"panic": explode, "Goexit": runtime.Goexit} {
		for call, run := range map[string]func(context.Context, ...stride.Option){
			"Each": func(ctx context.Context, o ...stride.Option) { _ = stride.Each(ctx, upTo(1), succeeding, o...) },
			"Walk": func(ctx context.Context, o ...stride.Option) {
				_ = stride.Walk(ctx, upTo(1), func(context.Context, int, func(int)) error { return nil }, o...)
			},
			"Graph": func(ctx context.Context, o ...stride.Option) {
				_ = stride.Graph(ctx, upTo(1), needsOf(nil), succeeding, o...)
			},
			"Consume": func(ctx context.Context, o ...stride.Option) {
				_ = stride.Consume(ctx, stride.FromSlice(upTo(1)), succeeding, o...)
			},
			"Sink": func(ctx context.Context, o ...stride.Option) {
				s := stride.NewSink(ctx, echoing(succeeding), func(int) error { return nil }, o...)
				_ = errors.Join(s.Send(0), s.Close())
			},
		} {
			bubble(t, name+" in "+call, func(t *testing.T) {
				skipped, reports, returned := 0, 0, false
				endingOf(func() {
					run(t.Context(), stride.Size(func(int) int64 { escape(); return 0 }),
						stride.OnSkip(func(int) { skipped++ }), stride.OnProgress(func(stride.Progress) { reports++ }))
					returned = true
				})
				wantEqual(t, "returned", returned, false)
				wantEqual(t, "skips and reports", [2]int{skipped, reports}, [2]int{1, 1})
			})
		}
	}
}

func TestGoexitInACallbackLosesNoOtherItem(t *testing.T) {
	broken := func(context.Context, int) error { time.Sleep(time.Second); return errBroken }
	for name, run := range map[string]func(ctx context.Context, exit func(int), count func(int)){
		"OnSkip in Each": func(ctx context.Context, exit, _ func(int)) {
			_ = stride.Each(ctx, upTo(5), broken, stride.Workers(1), stride.OnSkip(exit))
		},
		"OnSkip in Graph": func(ctx context.Context, exit, _ func(int)) {
			_ = stride.Graph(ctx, upTo(5), func(i int) []int { return upTo(min(i, 1)) }, broken, stride.OnSkip(exit))
		},
		"OnDrop": func(ctx context.Context, exit, _ func(int)) {
			for _, err := range stride.Stream(ctx, stride.FromSlice(upTo(5)), echoing(succeeding), stride.OnDrop(exit)) {
				wantErr(t, err, nil)
				time.Sleep(time.Second)
				break
			}
		},
		"OnError in ConsumeByKey": func(ctx context.Context, _, count func(int)) {
			_ = stride.ConsumeByKey(ctx, stride.FromSlice(upTo(5)), one, broken, stride.OnSkip(count), stride.OnError(func(*stride.ItemError) { runtime.Goexit() }))
		},
	} {
		bubble(t, name, func(t *testing.T) {
			told, returned := 0, false
			endingOf(func() {
				run(t.Context(), func(int) { told++; runtime.Goexit() }, func(int) { told++ })
				returned = true
			})
			wantEqual(t, "returned", returned, false)
			wantEqual(t, "told", told, 4)
		})
	}
}

func TestFlushDoesNotHoldUpAnotherGoroutinesSend(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := stride.NewSink(t.Context(), echoing(sleeping(time.Minute)), func(int) error { return nil }, stride.Workers(4))
		wantErr(t, s.Send(0), nil)
		began := time.Now()
		go func() {
			wantErr(t, s.Flush(), nil)
			wantEqual(t, "Flush's time", time.Since(began), time.Minute)
		}()
		time.Sleep(time.Second)
		wantErr(t, s.Send(1), nil)
		wantEqual(t, "Send's time", time.Since(began), time.Second)
		wantErr(t, s.Close(), nil)
	})
}

func TestFlushWaitsForOnError(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var told atomic.Bool
		s := stride.NewSink(t.Context(), echoing(func(context.Context, int) error { return errBroken }), func(int) error { return nil }, stride.KeepGoing(),
			stride.OnError(func(*stride.ItemError) { time.Sleep(time.Second); told.Store(true) }))
		wantErr(t, errors.Join(s.Send(0), s.Flush()), nil)
		wantEqual(t, "told", told.Load(), true)
		wantMatch(t, s.Close(), errBroken)
	})
}
