package tests

import (
	"context"
	"fmt"
	"runtime/pprof"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stride-go/stride"
)

func TestTasksAndSourcesSeeTheCallersValuesAndDeadline(t *testing.T) {
	type key struct{}
	prepare := func(t *testing.T) (context.Context, itemFunc) {
		deadline := time.Now().Add(time.Hour)
		ctx, cancel := context.WithDeadline(context.WithValue(t.Context(), key{}, "value"), deadline)
		t.Cleanup(cancel)
		return ctx, func(ctx context.Context, _ int) error {
			got, _ := ctx.Deadline()
			wantEqual(t, "deadline", got, deadline)
			wantEqual(t, "value", ctx.Value(key{}), "value")
			return nil
		}
	}
	forEveryCall(t, func(t *testing.T, c joiningCall) {
		ctx, check := prepare(t)
		for _, opt := range []stride.Option{{}, stride.Workers(2), stride.WithLimiter(new(stride.Limiter))} {
			wantErr(t, c.run(ctx, 100, check, opt), nil)
		}
		wantErr(t, doItem(ctx, new(stride.Limiter), check), nil)
	})
	forEverySourceCall(t, func(t *testing.T, c sourceCall) {
		ctx, check := prepare(t)
		src := func(ctx context.Context, _ func(int) bool) error { return check(ctx, 0) }
		wantErr(t, c.run(ctx, src, succeeding), nil)
	})
}

// profiled is a task that the goroutine profile shows by name.
//
//go:noinline
func profiled(context.Context, int) error {
	time.Sleep(time.Hour)
	return nil
}

// wantProfiledLabels checks how many goroutines in profiled carry each set of labels.
func wantProfiledLabels(t *testing.T, want map[string]int) {
	t.Helper()
	var profile strings.Builder
	wantErr(t, pprof.Lookup("goroutine").WriteTo(&profile, 1), nil)
	got := map[string]int{}
	_, records, _ := strings.Cut(profile.String(), "\n")
	for record := range strings.SplitSeq(records, "\n\n") {
		if strings.Contains(record, "tests.profiled+") {
			var n int
			_, err := fmt.Sscan(record, &n)
			wantErr(t, err, nil)
			_, labels, _ := strings.Cut(record, "# labels: ")
			labels, _, _ = strings.Cut(labels, "\n")
			got[labels] += n
		}
	}
	wantEqual(t, "goroutines by their labels", fmt.Sprint(got), fmt.Sprint(want))
}

func TestTasksCarryTheProfilerLabelsOfTheirContext(t *testing.T) {
	forEveryCall(t, func(t *testing.T, c joiningCall) {
		var call sync.WaitGroup
		ctx := pprof.WithLabels(t.Context(), pprof.Labels("job", "mine"))
		call.Go(func() { wantErr(t, c.run(ctx, 20, profiled), nil) })
		time.Sleep(time.Minute)
		wantProfiledLabels(t, map[string]int{`{"job":"mine"}`: 20})
		call.Wait()
	})
}

func TestTasksDoNotTakeTheLabelsOfWhoFreedTheirPlace(t *testing.T) {
	forEveryCall(t, func(t *testing.T, c joiningCall) {
		l := stride.NewLimiter(stride.Fixed(1))
		var calls sync.WaitGroup
		calls.Go(func() {
			pprof.Do(t.Context(), pprof.Labels("job", "other"), func(ctx context.Context) {
				wantErr(t, doItem(ctx, l, sleeping(time.Second)), nil)
			})
		})
		synctest.Wait()
		calls.Go(func() { wantErr(t, c.run(t.Context(), 1, profiled, stride.WithLimiter(l)), nil) })
		time.Sleep(time.Minute)
		wantProfiledLabels(t, map[string]int{"": 1})
		calls.Wait()
	})
}

func TestTasksDoNotTakeTheLabelsOfWhoAddedThem(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		wantErr(t, stride.Walk(t.Context(), []int{0}, func(ctx context.Context, depth int, add func(int)) error {
			if depth == 1 {
				return profiled(ctx, depth)
			}
			pprof.Do(ctx, pprof.Labels("step", "parse"), func(context.Context) { add(1) })
			time.Sleep(time.Minute)
			wantProfiledLabels(t, map[string]int{"": 1})
			return nil
		}, stride.Workers(2)), nil)
	})
}
