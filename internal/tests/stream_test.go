package tests

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strconv"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
	"weak"

	"github.com/stride-go/stride"
)

// timed is a task that takes seconds[i] for item i, and then fails if that is in failing.
func timed(seconds []int, failing ...int) func(context.Context, int) (int, error) {
	return echoing(func(ctx context.Context, i int) error {
		if err := nap(ctx, time.Duration(seconds[i])*time.Second); err != nil {
			return err
		}
		for _, bad := range failing {
			if i == bad {
				return errBroken
			}
		}
		return nil
	})
}

func TestStreamYieldsInTurn(t *testing.T) {
	for _, tt := range []struct {
		name    string
		seconds []int
		failing []int
		opts    []stride.Option
		stop    time.Duration
		want    []string // a result or an error, and when it came
	}{
		{name: "each result as soon as those before it", seconds: []int{1, 3, 2, 4},
			want: []string{"0 at 1s", "1 at 3s", "2 at 3s", "3 at 4s"}},
		{name: "all before a failure", seconds: []int{5, 3, 1, 2}, failing: []int{2},
			want: []string{"0 at 5s", "1 at 5s", "broken at 5s"}},
		{name: "the failure of the earliest item", seconds: []int{1, 4, 2, 9}, failing: []int{1, 2},
			want: []string{"0 at 1s", "broken at 4s"}},
		{name: "up to the gap after a cancellation", seconds: []int{1, 2, 9, 1}, stop: 5 * time.Second,
			want: []string{"0 at 1s", "1 at 2s", "stopped by the caller at 5s"}},
		{name: "failures in their places", seconds: []int{2, 1, 3, 4}, failing: []int{1, 2}, opts: []stride.Option{stride.KeepGoing()},
			want: []string{"0 at 2s", "item 1: broken at 2s", "item 2: broken at 3s", "3 at 4s"}},
		{name: "unordered", seconds: []int{4, 2, 3, 1}, opts: []stride.Option{stride.Unordered()},
			want: []string{"3 at 1s", "1 at 2s", "2 at 3s", "0 at 4s"}},
		{name: "unordered up to a failure", seconds: []int{9, 2, 3, 1}, failing: []int{1}, opts: []stride.Option{stride.Unordered()},
			want: []string{"3 at 1s", "broken at 2s"}},
		{name: "unordered up to a cancellation", seconds: []int{9, 2, 9, 1}, stop: 5 * time.Second, opts: []stride.Option{stride.Unordered()},
			want: []string{"3 at 1s", "1 at 2s", "stopped by the caller at 5s"}},
	} {
		bubble(t, tt.name, func(t *testing.T) {
			ctx, began := t.Context(), time.Now()
			if tt.stop > 0 {
				ctx = stopAfter(t, tt.stop)
			}
			var got []string
			for r, err := range stride.Stream(ctx, stride.FromSlice(upTo(4)), timed(tt.seconds, tt.failing...), append(tt.opts, stride.Workers(4))...) {
				what := strconv.Itoa(r)
				if err != nil {
					what = err.Error()
				}
				got = append(got, fmt.Sprint(what, " at ", time.Since(began)))
			}
			wantList(t, "yielded", got, tt.want)
		})
	}
}

func TestStreamStartsWhenRangedOverAndAfreshEachTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var tasks census
		seq := stride.Stream(t.Context(), stride.FromSlice(upTo(5)), echoing(tasks.watch(succeeding)))
		time.Sleep(time.Hour)
		for round := range 3 {
			wantEqual(t, "started", tasks.started, 5*round)
			got, err := drain(seq)
			wantErr(t, err, nil)
			wantList(t, "results", got, upTo(5))
		}
	})
}

func TestStreamFailureStopsOnlyLaterItemsAndCancelsThemInItsTurn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var tasks census
		began := time.Now()
		got, err := drain(stride.Stream(t.Context(), stride.FromSlice(upTo(10)), echoing(tasks.watch(func(ctx context.Context, i int) error {
			switch i {
			case 0:
				return nap(ctx, time.Minute)
			case 1:
				time.Sleep(time.Second)
				return errBroken
			}
			<-ctx.Done()
			wantEqual(t, "time of the cancellation", time.Since(began), time.Minute)
			wantErr(t, context.Cause(ctx), errBroken)
			return ctx.Err()
		})), stride.Workers(3)))
		wantErr(t, err, errBroken)
		wantList(t, "results", got, []int{0})
		wantEqual(t, "started", tasks.started, 3)
	})
}

func TestStreamRepeatsARefusedItemBeforeAFailure(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		refused := false
		got, err := drain(stride.Stream(t.Context(), stride.FromSlice(upTo(2)), echoing(func(_ context.Context, i int) error {
			if i == 1 {
				return errBroken
			}
			refused = !refused
			if refused {
				return stride.Overloaded(errBusy, 0)
			}
			return nil
		}), stride.Workers(1)))
		wantErr(t, err, errBroken)
		wantList(t, "results", got, []int{0})
	})
}

func TestStreamSpendsNoRateOnItemsAfterAFailure(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var waits atomic.Int64
		_, err := drain(stride.Stream(t.Context(), stride.FromSlice(upTo(10)), timed([]int{60, 1}, 1), stride.Workers(2),
			stride.Rate(rateFunc(func(context.Context) error { waits.Add(1); return nil }))))
		wantErr(t, err, errBroken)
		wantEqual(t, "waits for Rate", waits.Load(), 2)
	})
}

func TestLeavingAStreamStopsAndJoinsTasksAndSource(t *testing.T) {
	for name, tt := range map[string]struct {
		leave func()
		want  ending
	}{
		"break":  {func() {}, ending{returned: true}},
		"panic":  {func() { panic("in the body") }, ending{panicked: "in the body"}},
		"Goexit": {runtime.Goexit, ending{}},
	} {
		bubble(t, name, func(t *testing.T) {
			var tasks census
			sourceEnded := false
			src := func(ctx context.Context, yield func(int) bool) error {
				defer func() { time.Sleep(time.Second); sourceEnded = true }()
				return thenBlock(3)(ctx, yield)
			}
			fn := echoing(tasks.watch(func(ctx context.Context, i int) error {
				if i > 0 {
					<-ctx.Done()
				}
				time.Sleep(time.Minute)
				return nil
			}))
			wantEqual(t, "ending", endingOf(func() {
				for _, err := range stride.Stream(t.Context(), src, fn, stride.Workers(3)) {
					wantErr(t, err, nil)
					tt.leave()
					break
				}
			}), tt.want)
			wantEqual(t, "started", tasks.started, 3)
			wantEqual(t, "running", tasks.running, 0)
			wantEqual(t, "source ended", sourceEnded, true)
		})
	}
}

func TestStreamAnswersWhileItsSourceWaitsForTheAnswer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		questions := make(chan int, 1)
		questions <- 0
		next := func(_ context.Context, i int) (int, error) { return i + 1, nil }
		last := 0
		for answer, err := range stride.Stream(t.Context(), stride.Pipe(stride.FromChan(questions), next), next) {
			wantErr(t, err, nil)
			last = answer
			if answer == 200 {
				close(questions)
			} else {
				questions <- answer
			}
		}
		wantEqual(t, "last answer", last, 200)
	})
}

func TestStreamLetsGoOfWhatItHasYielded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		type page [1024]byte
		var seen []weak.Pointer[page]
		fetch := func(context.Context, int) (*page, error) { return new(page), nil }
		for p, err := range stride.Stream(t.Context(), thenBlock(100), fetch) {
			wantErr(t, err, nil)
			seen = append(seen, weak.Make(p))
			if len(seen) < 100 {
				continue
			}
			runtime.GC()
			for i, w := range seen[:99] {
				wantEqual(t, fmt.Sprint("result ", i, " is kept"), w.Value() != nil, false)
			}
			break
		}
	})
}

func TestPipeEndsAtAFailureAndLetsTheNextStageFinish(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stage := stride.Pipe(stride.FromSlice(upTo(4)), timed([]int{1, 1, 1, 1}, 2))
		got, err := drain(stride.Stream(t.Context(), stage, echoing(sleeping(time.Hour))))
		wantErr(t, err, errBroken)
		wantList(t, "results", got, []int{0, 1})
	})
}

func TestPipeThatKeepsGoingLeavesFailuresOutAndEndsWithThem(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stage := stride.Pipe(thenFail(5, errSource), timed([]int{5, 4, 3, 2, 1}, 1, 3), stride.KeepGoing())
		got, err := drain(stride.Stream(t.Context(), stage, echoing(succeeding)))
		wantList(t, "results", got, []int{0, 2, 4})
		wantList(t, "failures", failedIndexes(err), []int{1, 3})
		wantMatch(t, err, errSource)
	})
}

func TestFailureInALaterStageStopsTheEarlierOnes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var offered atomic.Int64
		var first census
		stage := stride.Pipe(endless(&offered), echoing(first.watch(sleeping(time.Second))))
		err := stride.Consume(t.Context(), stage, func(context.Context, int) error { return errBroken })
		wantErr(t, err, errBroken)
		wantEqual(t, "running in the first stage", first.running, 0)
	})
}

func TestPipeDoesNotMistakeATasksItemErrorForItsOwn(t *testing.T) {
	inner := &stride.ItemError{Index: 7, Err: errBroken}
	stage := stride.Pipe(stride.FromSlice(upTo(3)), echoing(func(context.Context, int) error { return inner }))
	err := stage(t.Context(), func(i int) bool { t.Errorf("yielded %d", i); return true })
	got, _ := errors.AsType[*stride.ItemError](err)
	wantEqual(t, "error", got, inner)
	wantErr(t, err, inner)
}
