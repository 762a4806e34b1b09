package tests

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stride-go/stride"
)

// These tests run in real time. There, quick tasks are claimed and timed in runs,
// on a path of their own, and something happens in the middle of such a run.

// A quickJob is many trivial items, of which the one in the middle is special.
type quickJob struct {
	joiningCall
	opts   []stride.Option
	middle int
	tries  []uint8 // plain, so that the race detector sees an item run twice at once
}

func forEveryQuickJob(t *testing.T, test func(*testing.T, *quickJob)) {
	for _, c := range joiningCalls {
		n := 100_000
		if c.name != "Each" && c.name != "Map" {
			n = 10_000 // They claim no runs, and cost more under the race detector.
		}
		for name, opt := range map[string]stride.Option{"auto": {}, "3": stride.Workers(3)} {
			t.Run(c.name+"/"+name, func(t *testing.T) {
				test(t, &quickJob{c, []stride.Option{opt}, n/2 + 17, make([]uint8, n)})
			})
		}
	}
}

// do runs the job, with special for the middle item and others, if not nil, for the rest.
func (j *quickJob) do(ctx context.Context, special, others itemFunc, opts ...stride.Option) error {
	return j.run(ctx, len(j.tries), func(ctx context.Context, i int) error {
		j.tries[i]++
		if i == j.middle {
			return special(ctx, i)
		} else if others != nil {
			return others(ctx, i)
		}
		return nil
	}, append(opts, j.opts...)...)
}

// wantAllTried checks that the middle item had the given tries, and each other had one.
func (j *quickJob) wantAllTried(t *testing.T, middle uint8) {
	t.Helper()
	want := slices.Repeat([]uint8{1}, len(j.tries))
	want[j.middle] = middle
	for i := range want {
		if j.tries[i] != want[i] {
			t.Fatalf("item %d had %d tries, want %d", i, j.tries[i], want[i])
		}
	}
}

// countLate counts tasks that start under a done context. Each worker may be
// between its check and one such start.
func countLate(late *atomic.Int64) itemFunc {
	return func(ctx context.Context, _ int) error {
		if ctx.Err() != nil {
			late.Add(1)
		}
		return nil
	}
}

func TestFailureAmongQuickTasksStopsThem(t *testing.T) {
	forEveryQuickJob(t, func(t *testing.T, j *quickJob) {
		var late atomic.Int64
		wantErr(t, j.do(t.Context(), func(context.Context, int) error { return errBroken }, countLate(&late)), errBroken)
		wantBetween(t, "late starts", int(late.Load()), 0, defaultCeiling())
		wantEqual(t, "most tries", slices.Max(j.tries), 1)
	})
}

func TestCancellationAmongQuickTasksStopsThem(t *testing.T) {
	forEveryQuickJob(t, func(t *testing.T, j *quickJob) {
		ctx, cancel := context.WithCancelCause(t.Context())
		defer cancel(nil)
		var late atomic.Int64
		err := j.do(ctx, func(context.Context, int) error { cancel(errStopped); return nil }, countLate(&late))
		wantBetween(t, "late starts", int(late.Load()), 0, defaultCeiling())
		if err == nil { // The others overtook it.
			j.wantAllTried(t, 1)
		} else {
			wantErr(t, err, errStopped)
		}
	})
}

func TestEscapeAmongQuickTasksReachesTheCaller(t *testing.T) {
	forEveryQuickJob(t, func(t *testing.T, j *quickJob) {
		forBothEscapes(t, func(escape func()) {
			_ = j.do(t.Context(), func(context.Context, int) error { escape(); return nil }, nil)
		})
	})
}

func TestFailuresAndRecoveredPanicsAmongQuickTasksLoseNoItem(t *testing.T) {
	forEveryQuickJob(t, func(t *testing.T, j *quickJob) {
		var last stride.Progress
		err := j.do(t.Context(), func(context.Context, int) error { panic(errBroken) }, func(_ context.Context, i int) error {
			if i == j.middle+1 || i == j.middle+1000 {
				return errBusy
			}
			return nil
		}, stride.KeepGoing(), stride.Recover(), stride.OnProgress(func(p stride.Progress) { last = p }))
		j.wantAllTried(t, 1)
		var items []int
		for _, e := range stride.Failures(err) {
			items = append(items, e.Item.(int))
			wantEqual(t, "the panic is the middle item's", errors.Is(e, errBroken), e.Item == j.middle)
		}
		slices.Sort(items)
		wantList(t, "failed items", items, []int{j.middle, j.middle + 1, j.middle + 1000})
		wantEqual(t, "Done and Failed", [2]int{last.Done, last.Failed}, [2]int{len(j.tries), 3})
	})
}

func TestRefusalAmongQuickTasksRepeatsOnlyItsItem(t *testing.T) {
	forEveryQuickJob(t, func(t *testing.T, j *quickJob) {
		wantMatch(t, j.do(t.Context(), refusing(0), nil, stride.Retries(2), stride.Patience(50*ms), stride.KeepGoing()), errBusy)
		j.wantAllTried(t, 3)
	})
}

func TestQuickTasksGoPastOneThatTurnsSlow(t *testing.T) {
	forEveryQuickJob(t, func(t *testing.T, j *quickJob) {
		var opts []stride.Option
		if j.name == "Stream" || j.name == "Pipe" {
			opts = append(opts, stride.Buffer(len(j.tries)))
		}
		var done atomic.Int64
		rest := make(chan struct{})
		wantErr(t, j.do(t.Context(), func(context.Context, int) error {
			select {
			case <-rest:
				return nil
			case <-time.After(time.Minute):
				return errors.New("items wait behind the slow one")
			}
		}, func(context.Context, int) error {
			if int(done.Add(1)) == len(j.tries)-1 {
				close(rest)
			}
			return nil
		}, opts...), nil)
		j.wantAllTried(t, 1)
	})
}

func TestQuickResultsKeepTheirOrder(t *testing.T) {
	items := upTo(100_000)
	fn := echoing(func(_ context.Context, i int) error {
		if i%9973 == 0 {
			runtime.Gosched()
		}
		if i == 77_777 {
			return errBroken
		}
		return nil
	})
	got, err := stride.Map(t.Context(), items, fn, stride.KeepGoing())
	wantList(t, "failures", failedIndexes(err), []int{77_777})
	wantEqual(t, "Map's results equal the items", slices.Equal(got, items), true)

	got, err = drain(stride.Stream(t.Context(), stride.FromSlice(items), fn))
	wantErr(t, err, errBroken)
	wantEqual(t, "Stream's results equal the items before the failure", slices.Equal(got, items[:77_777]), true)
}
