package tests

import (
	"context"
	"testing"
	"time"

	"github.com/stride-go/stride"
)

func TestProgressComesAtMostTenTimesASecondAndAtTheEnd(t *testing.T) {
	forEveryCall(t, func(t *testing.T, c joiningCall) {
		var reports []stride.Progress
		var times []time.Time
		err := c.run(t.Context(), 200, func(_ context.Context, i int) error {
			time.Sleep(13 * time.Millisecond)
			if i%10 == 0 {
				return errBroken
			}
			return nil
		}, stride.Workers(2), stride.KeepGoing(), stride.OnProgress(func(p stride.Progress) {
			reports, times = append(reports, p), append(times, time.Now())
		}))
		wantMatch(t, err, errBroken)
		want := stride.Progress{Done: 200, Failed: 20, Total: -1, Limit: 2}
		if c.name == "Each" || c.name == "Map" {
			want.Total = 200
		}
		wantBetween(t, "reports in 1.3 s", len(reports), 10, 14)
		wantEqual(t, "last report", reports[len(reports)-1], want)
		for i := 1; i < len(reports)-1; i++ {
			wantBetween(t, "gap", times[i].Sub(times[i-1]), 100*time.Millisecond, time.Second)
			wantBetween(t, "Done", reports[i].Done, reports[i-1].Done+1, 200)
		}
	})
}

func TestProgressIsReportedOnceIfNothingFinishes(t *testing.T) {
	forEveryCall(t, func(t *testing.T, c joiningCall) {
		var done []int
		progress := stride.OnProgress(func(p stride.Progress) { done = append(done, p.Done) })
		wantErr(t, c.run(t.Context(), 0, succeeding, progress), nil)
		wantErr(t, c.run(stopAfter(t, time.Minute), 3, sleeping(time.Hour), progress), errStopped)
		wantList(t, "Done in two calls", done, []int{0, 0})
	})
}

func TestSlowProgressHoldsUpNoTask(t *testing.T) {
	forEveryCall(t, func(t *testing.T, c joiningCall) {
		began := time.Now()
		wantErr(t, c.run(t.Context(), 10, func(ctx context.Context, i int) error {
			wantEqual(t, "start", time.Since(began), time.Duration(i)*time.Second)
			return nap(ctx, time.Second)
		}, stride.Workers(1), stride.OnProgress(func(stride.Progress) { time.Sleep(time.Hour) })), nil)
	})
}
