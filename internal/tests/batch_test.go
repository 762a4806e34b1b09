package tests

import (
	"context"
	"fmt"
	"runtime"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stride-go/stride"
)

// forBothBatchers runs a test with and without a maxWait, which need different code.
func forBothBatchers(t *testing.T, test func(t *testing.T, maxWait time.Duration)) {
	for _, maxWait := range []time.Duration{0, time.Hour} {
		bubble(t, maxWait.String(), func(t *testing.T) { test(t, maxWait) })
	}
}

func TestBatchSendsAPartBatchAtTheEndAndNoEmptyOne(t *testing.T) {
	forBothBatchers(t, func(t *testing.T, maxWait time.Duration) {
		for n, want := range map[int][][]int{0: nil, 4: {{0, 1}, {2, 3}}, 5: {{0, 1}, {2, 3}, {4}}} {
			for _, last := range []error{nil, errSource} {
				got, err := gather(t.Context(), stride.Batch(thenFail(n, last), 2, maxWait), 9)
				wantErr(t, err, last)
				wantList(t, "batches", got, want)
			}
		}
	})
}

func TestBatchWaitsFromItsFirstItem(t *testing.T) {
	for maxWait, want := range map[time.Duration][]string{
		0:               {"[1 2 10] at 10s", "[11 12 14] at 14s", "[30] at 30s"},
		3 * time.Second: {"[1 2] at 4s", "[10 11 12] at 12s", "[14] at 17s", "[30] at 30s"},
	} {
		bubble(t, maxWait.String(), func(t *testing.T) {
			began := time.Now()
			src := func(_ context.Context, yield func(int) bool) error {
				for _, second := range []int{1, 2, 10, 11, 12, 14, 30} {
					time.Sleep(time.Duration(second)*time.Second - time.Since(began))
					yield(second)
				}
				return nil
			}
			var got []string
			wantErr(t, stride.Batch(src, 3, maxWait)(t.Context(), func(batch []int) bool {
				got = append(got, fmt.Sprint(batch, " at ", time.Since(began)))
				return true
			}), nil)
			wantList(t, "batches", got, want)
		})
	}
}

func TestBatchStopsItsSource(t *testing.T) {
	forBothBatchers(t, func(t *testing.T, maxWait time.Duration) {
		var offered atomic.Int64
		got, err := gather(t.Context(), stride.Batch(endless(&offered), 2, maxWait), 2)
		wantErr(t, err, nil)
		wantList(t, "batches", got, [][]int{{0, 1}, {2, 3}})
		wantBetween(t, "offered", offered.Load(), 4, 5)

		got, err = gather(stopAfter(t, time.Second), stride.Batch(thenBlock(3), 2, maxWait), 9)
		wantErr(t, err, errStopped)
		wantList(t, "batches before a cancellation", got, [][]int{{0, 1}, {2}})
	})
}

func TestBatchUnblocksItsSourceWhenAPartBatchIsRefused(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		got, err := gather(t.Context(), stride.Batch(thenBlock(1), 5, time.Second), 1)
		wantErr(t, err, nil)
		wantList(t, "batches", got, [][]int{{0}})
	})
}

func TestBatchPassesOnAPanicOrGoexitOfItsSource(t *testing.T) {
	forBothBatchers(t, func(t *testing.T, maxWait time.Duration) {
		consume := func(escape func()) func() {
			src := func(context.Context, func(int) bool) error { escape(); return nil }
			return func() {
				_ = stride.Consume(t.Context(), stride.Batch(src, 2, maxWait), func(context.Context, []int) error { return nil })
			}
		}
		_ = wantPanicError(t, "boom", consume(explode))
		wantEqual(t, "ending", endingOf(consume(runtime.Goexit)), ending{})
	})
}
