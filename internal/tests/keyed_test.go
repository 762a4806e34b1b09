package tests

import (
	"context"
	"math"
	"runtime"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
	"weak"

	"github.com/stride-go/stride"
)

func TestEqualKeysRunInSourceOrderThroughRefusalsAndFailures(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const n, keys = 700, 7
		var order, want [keys][]int // plain, so that the race detector sees an overlap
		for i := range n {
			want[i%keys] = append(want[i%keys], i)
		}
		tries := make([]int, n)
		err := stride.ConsumeByKey(t.Context(), stride.FromSlice(upTo(n)), func(i int) int { return i % keys }, func(_ context.Context, i int) error {
			time.Sleep(time.Duration(i%3) * time.Millisecond)
			tries[i]++
			if i%5 == 0 && tries[i] == 1 {
				return stride.Overloaded(errBusy, 0)
			}
			order[i%keys] = append(order[i%keys], i)
			if i == 100 {
				return errBroken
			}
			return nil
		}, stride.Workers(4), stride.KeepGoing())
		wantList(t, "failures", failedIndexes(err), []int{100})
		wantList(t, "order", order[:], want[:])
	})
}

func TestItemThatWaitsForItsKeyHoldsNoPlace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		keys := []string{"hot", "hot", "hot", "hot", "cold"}
		starts, began := make([]time.Duration, len(keys)), time.Now()
		wantErr(t, stride.ConsumeByKey(t.Context(), stride.FromSlice(upTo(len(keys))), func(i int) string { return keys[i] }, func(ctx context.Context, i int) error {
			starts[i] = time.Since(began) / time.Second
			return nap(ctx, time.Second)
		}, stride.Workers(2)), nil)
		wantList(t, "starts in seconds", starts, []time.Duration{0, 1, 2, 3, 0})
	})
}

func TestFailureStopsTheItemsBehindItsKey(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var tasks census
		wantErr(t, stride.ConsumeByKey(t.Context(), stride.FromSlice(upTo(5)), func(int) int { return 0 }, tasks.watch(func(context.Context, int) error {
			time.Sleep(time.Second)
			return errBroken
		})), errBroken)
		wantEqual(t, "started", tasks.started, 1)
	})
}

func TestKeysThatEqualNothingRunSideBySide(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var tasks census
		nan := func(int) float64 { return math.NaN() }
		wantErr(t, stride.ConsumeByKey(t.Context(), stride.FromSlice(upTo(4)), nan, tasks.watch(sleeping(time.Second)), stride.Workers(4)), nil)
		wantEqual(t, "peak", tasks.peak, 4)
	})
}

func TestKeysOutOfUseAreForgotten(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		type account [64]byte
		var seen []weak.Pointer[account]
		key := func(int) *account {
			a := new(account)
			seen = append(seen, weak.Make(a))
			return a
		}
		src := func(ctx context.Context, yield func(int) bool) error {
			err := stride.FromSlice(upTo(500))(ctx, yield)
			time.Sleep(time.Second)
			runtime.GC()
			kept := slices.DeleteFunc(seen, func(w weak.Pointer[account]) bool { return w.Value() == nil })
			wantBetween(t, "keys kept", len(kept), 0, 2)
			return err
		}
		wantErr(t, stride.ConsumeByKey(t.Context(), src, key, succeeding, stride.Workers(2)), nil)
	})
}

func TestPanicInKeyReachesTheCaller(t *testing.T) {
	_ = wantPanicError(t, "boom", func() {
		_ = stride.ConsumeByKey(t.Context(), stride.FromSlice(upTo(1)), func(int) int { panic("boom") }, succeeding)
	})
}

// Pages on each host have assets on the others.
func TestNestedCallsThatNeedEachOthersKeysEnd(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		hosts := &stride.KeyedLimiter[int]{New: func(int) *stride.Limiter { return stride.NewLimiter(stride.Bounds{Max: 2}) }}
		byHost := stride.WithKeyedLimiter(hosts, func(i int) int { return i % 3 })
		var running [3]atomic.Int64
		var done atomic.Int64
		work := func(i int) {
			wantBetween(t, "tasks of one host", running[i%3].Add(1), 1, 2)
			time.Sleep(time.Duration(1+i%5) * time.Second)
			running[i%3].Add(-1)
			done.Add(1)
		}
		ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
		defer cancel()
		wantErr(t, stride.Each(ctx, upTo(12), func(ctx context.Context, page int) error {
			work(page)
			defer work(page)
			return stride.Each(ctx, upTo(6), func(_ context.Context, asset int) error { work(asset); return nil }, byHost)
		}, byHost), nil)
		wantEqual(t, "pieces of work", done.Load(), 12*8)
	})
}
