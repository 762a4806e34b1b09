package tests

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stride-go/stride"
)

func TestMapReturnsResultsInInputOrder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		got, err := stride.Map(t.Context(), upTo(200), echoing(func(ctx context.Context, i int) error {
			return nap(ctx, time.Duration(200-i)*time.Millisecond)
		}))
		wantErr(t, err, nil)
		wantList(t, "results", got, upTo(200))
	})
}

func TestMapKeepsPositionsBesideAnError(t *testing.T) {
	fn := func(_ context.Context, s string) (string, error) {
		if s == "b" {
			return "part of b", errBroken
		}
		return s + s, nil
	}
	items := []string{"a", "b", "c"}
	got, err := stride.Map(t.Context(), items, fn, stride.Workers(1))
	wantErr(t, err, errBroken)
	wantList(t, "results", got, []string{"aa", "part of b", ""})

	got, err = stride.Map(t.Context(), items, fn, stride.KeepGoing())
	wantList(t, "failures", failedIndexes(err), []int{1})
	wantList(t, "results with KeepGoing", got, []string{"aa", "part of b", "cc"})

	got, err = stride.Map(stoppedContext(t), items, fn)
	wantErr(t, err, errStopped)
	wantList(t, "results when none ran", got, []string{"", "", ""})
}

func TestMapOfNothingSucceedsUnderADoneContext(t *testing.T) {
	got, err := stride.Map(stoppedContext(t), nil, echoing(succeeding))
	wantErr(t, err, nil)
	wantEqual(t, "results", len(got), 0)
}

func TestAllocationsOfMapDoNotGrowWithTheItems(t *testing.T) {
	// In virtual time, since the timer of a gate allocates as time passes.
	synctest.Test(t, func(t *testing.T) {
		for name, opt := range map[string]stride.Option{"fixed": stride.Workers(4), "self-sizing": stride.MaxWorkers(4)} {
			allocations := func(n int) float64 {
				items, fn := upTo(n), echoing(succeeding)
				return testing.AllocsPerRun(3, func() {
					_, err := stride.Map(t.Context(), items, fn, opt)
					wantErr(t, err, nil)
				})
			}
			wantBetween(t, name+" allocations for 100,000 items", allocations(100_000), 1, allocations(100)+100)
		}
	})
}
