package tests

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stride-go/stride"
)

func TestSizingOptionsSetHowManyRunAtOnce(t *testing.T) {
	forEveryCall(t, func(t *testing.T, c joiningCall) {
		type opts = []stride.Option
		limiter := func(n int) stride.Option { return stride.WithLimiter(stride.NewLimiter(stride.Fixed(n))) }
		for _, tt := range []struct {
			name    string
			opts    opts
			n, peak int
		}{
			{"Workers", opts{stride.Workers(3)}, 20, 3},
			{"Workers above the ceiling", opts{stride.Workers(300)}, 310, 300},
			{"the largest Workers", opts{stride.Workers(math.MaxInt)}, 40, 40},
			{"MaxWorkers", opts{stride.MaxWorkers(5)}, 20, 5},
			{"MaxWorkers last", opts{stride.Workers(9), stride.MaxWorkers(4)}, 20, 4},
			{"Workers last", opts{stride.MaxWorkers(4), stride.Workers(9)}, 20, 9},
			{"Workers(0) last", opts{stride.Workers(1), stride.Workers(0)}, 20, 20},
			{"MaxWorkers(0) last", opts{stride.Workers(1), stride.MaxWorkers(0)}, 20, 20},
			{"the last limiter", opts{limiter(2), limiter(6)}, 20, 6},
			{"a nil limiter", opts{limiter(6), stride.WithLimiter(nil)}, 20, 6},
			{"a share by Workers", opts{limiter(6), stride.Workers(2)}, 20, 2},
			{"a share by MaxWorkers", opts{stride.MaxWorkers(2), limiter(6)}, 20, 2},
			{"a share above the limit", opts{limiter(6), stride.Workers(9)}, 20, 6},
			{"the zero Option", opts{{}, stride.Workers(3)}, 20, 3},
		} {
			var tasks census
			wantErr(t, c.run(t.Context(), tt.n, tasks.watch(sleeping(500*time.Millisecond)), tt.opts...), nil)
			wantEqual(t, tt.name, tasks.peak, tt.peak)
		}
	})
}

func TestCallsShareALimiterAndAllGetTurns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := stride.NewLimiter(stride.Fixed(3))
		var tasks census
		var calls sync.WaitGroup
		began := time.Now()
		for _, c := range joiningCalls {
			calls.Go(func() {
				wantErr(t, c.run(t.Context(), 30, tasks.watch(func(ctx context.Context, i int) error {
					if i == 0 {
						wantBetween(t, c.name+" first start", time.Since(began), 0, 4*time.Second)
					}
					return nap(ctx, time.Second)
				}), stride.WithLimiter(l)), nil)
			})
		}
		calls.Wait()
		wantEqual(t, "peak", tasks.peak, 3)
		wantEqual(t, "Succeeded", int(l.Stats().Succeeded), 30*len(joiningCalls))
	})
}

func TestRateIsAwaitedBeforeEachTryInItsPlace(t *testing.T) {
	forEveryCall(t, func(t *testing.T, c joiningCall) {
		l := stride.NewLimiter(stride.Fixed(1))
		var events []string
		wantErr(t, c.run(t.Context(), 1, func(context.Context, int) error {
			events = append(events, "try")
			if len(events) == 2 {
				return stride.Overloaded(errBusy, 0)
			}
			time.Sleep(time.Second)
			return nil
		}, stride.WithLimiter(l), stride.Rate(rateFunc(func(ctx context.Context) error {
			events = append(events, fmt.Sprint("wait holding ", l.Stats().Running))
			return nap(ctx, time.Minute)
		}))), nil)
		wantList(t, "events", events, []string{"wait holding 1", "try", "wait holding 1", "try"})
		wantEqual(t, "Latency", l.Stats().Latency, time.Second)
	})
}

func TestErrorOfRateFailsTheItemButItsCancellationDoesNot(t *testing.T) {
	forEveryCall(t, func(t *testing.T, c joiningCall) {
		var tasks census
		broken := stride.Rate(rateFunc(func(context.Context) error { return errBroken }))
		wantErr(t, c.run(t.Context(), 3, tasks.watch(succeeding), broken), errBroken)
		wantEqual(t, "failures", len(stride.Failures(c.run(t.Context(), 3, tasks.watch(succeeding), broken, stride.KeepGoing()))), 3)

		deaf := stride.Rate(rateFunc(func(context.Context) error { time.Sleep(time.Minute); return nil }))
		wantErr(t, c.run(stopAfter(t, time.Second), 3, tasks.watch(succeeding), deaf), errStopped)
		wantEqual(t, "started", tasks.started, 0)
	})
}

func TestOnErrorHearsOfEachFailureOnceAndOneAtATime(t *testing.T) {
	forEveryCall(t, func(t *testing.T, c joiningCall) {
		var items []int
		began := time.Now()
		err := c.run(t.Context(), 6, func(_ context.Context, i int) error {
			if i%2 == 1 {
				return errBroken
			}
			return nil
		}, stride.Workers(6), stride.KeepGoing(), stride.OnError(func(e *stride.ItemError) {
			index := e.Item.(int)
			items = append(items, index)
			if c.name == "Walk" {
				index = -1
			}
			wantEqual(t, "Index", e.Index, index)
			wantErr(t, e.Err, errBroken)
			time.Sleep(time.Second) // The other failures must wait in a way that lets virtual time pass.
		}))
		wantMatch(t, err, errBroken)
		slices.Sort(items)
		wantList(t, "items", items, []int{1, 3, 5})
		wantEqual(t, "time", time.Since(began), 3*time.Second)
	})
}

// offeredWhileBlocked is how many items an endless source offers to tasks that never finish.
func offeredWhileBlocked(t *testing.T, c sourceCall, opts ...stride.Option) int64 {
	t.Helper()
	var offered atomic.Int64
	wantErr(t, c.run(stopAfter(t, time.Minute), endless(&offered), sleeping(time.Hour), opts...), errStopped)
	return offered.Load()
}

func TestBufferBoundsWhatIsReadAhead(t *testing.T) {
	defaults := map[string]int64{"Consume": 0, "ConsumeByKey": 1024, "Stream": 12, "UnorderedStream": 12, "Pipe": 12}
	forEverySourceCall(t, func(t *testing.T, c sourceCall) {
		// Three run, and the source has one more in hand, unless it is asked only for what can start.
		inHand := map[bool]int64{true: 1}[c.name != "Consume"]
		wantEqual(t, "by default", offeredWhileBlocked(t, c, stride.Workers(3)), 3+defaults[c.name]+inHand)
		wantEqual(t, "Buffer(0)", offeredWhileBlocked(t, c, stride.Workers(3), stride.Buffer(0)), 3+inHand)
		wantEqual(t, "Buffer(7)", offeredWhileBlocked(t, c, stride.Workers(3), stride.Buffer(7)), 3+7+1)
	})
}

func TestBufferCountsPausedItems(t *testing.T) {
	forEverySourceCall(t, func(t *testing.T, c sourceCall) {
		var offered atomic.Int64
		refuse := func(context.Context, int) error { return stride.Overloaded(errBusy, 0) }
		wantErr(t, c.run(stopAfter(t, time.Minute), endless(&offered), refuse, stride.Workers(2), stride.Buffer(5), stride.Retries(math.MaxInt)), errStopped)
		wantEqual(t, "offered", offered.Load(), 2+5+1)
	})
}

func TestBufferCountsResultsBehindASlowItem(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var offered atomic.Int64
		_, err := drain(stride.Stream(stopAfter(t, time.Minute), endless(&offered), echoing(func(ctx context.Context, i int) error {
			if i == 0 {
				return nap(ctx, time.Hour)
			}
			return nil
		}), stride.Workers(2), stride.Buffer(5)))
		wantErr(t, err, errStopped)
		wantEqual(t, "offered", offered.Load(), 2+5+1)
	})
}

func TestLargestBufferCostsNothing(t *testing.T) {
	forEverySourceCall(t, func(t *testing.T, c sourceCall) {
		var tasks census
		wantErr(t, c.run(t.Context(), stride.FromSlice(upTo(100)), tasks.watch(succeeding), stride.Buffer(math.MaxInt)), nil)
		wantEqual(t, "started", tasks.started, 100)
	})
}

func TestMisusePanicsAndNamesTheArgument(t *testing.T) {
	ctx, src, fn := t.Context(), stride.FromSlice(upTo(1)), echoing(succeeding)
	key := func(int) int { return 0 }
	for want, misuse := range map[string]func(){
		"Workers: n is negative":              func() { stride.Workers(-1) },
		"MaxWorkers: n is negative":           func() { stride.MaxWorkers(-1) },
		"Retries: n is negative":              func() { stride.Retries(-1) },
		"Buffer: n is negative":               func() { stride.Buffer(-1) },
		"Fixed: n is negative":                func() { stride.Fixed(-1) },
		"Rate: w is nil":                      func() { stride.Rate(nil) },
		"OnError: fn is nil":                  func() { stride.OnError(nil) },
		"OnProgress: fn is nil":               func() { stride.OnProgress(nil) },
		"Each: fn is nil":                     func() { _ = stride.Each(ctx, upTo(0), nil) },
		"Map: fn is nil":                      func() { _, _ = stride.Map[int, int](ctx, nil, nil) },
		"Walk: fn is nil":                     func() { _ = stride.Walk(ctx, upTo(0), nil) },
		"Consume: src is nil":                 func() { _ = stride.Consume(ctx, nil, succeeding) },
		"Consume: fn is nil":                  func() { _ = stride.Consume(ctx, src, nil) },
		"ConsumeByKey: src is nil":            func() { _ = stride.ConsumeByKey(ctx, nil, key, succeeding) },
		"ConsumeByKey: key is nil":            func() { _ = stride.ConsumeByKey[int, int](ctx, src, nil, succeeding) },
		"ConsumeByKey: fn is nil":             func() { _ = stride.ConsumeByKey(ctx, src, key, nil) },
		"Stream: src is nil":                  func() { stride.Stream(ctx, nil, fn) },
		"Pipe: fn is nil":                     func() { stride.Pipe[int, int](src, nil) },
		"Do: fn is nil":                       func() { _ = new(stride.Limiter).Do(ctx, nil) },
		"FromSeq: seq is nil":                 func() { stride.FromSeq[int](nil) },
		"FromSeq2: seq is nil":                func() { stride.FromSeq2[int](nil) },
		"FromChan: ch is nil":                 func() { stride.FromChan[int](nil) },
		"Batch: src is nil":                   func() { stride.Batch[int](nil, 1, 0) },
		"Batch: size is less than 1":          func() { stride.Batch(src, 0, 0) },
		"Batch: maxWait is negative":          func() { stride.Batch(src, 1, -1) },
		"NewLimiter: impossible Bounds":       func() { stride.NewLimiter(stride.Bounds{Min: 3, Max: 2}) },
		"SetBounds: impossible Bounds":        func() { new(stride.Limiter).SetBounds(stride.Bounds{Max: -1}) },
		"Buffer does not apply to Each":       func() { _ = stride.Each(ctx, nil, succeeding, stride.Buffer(1)) },
		"Buffer does not apply to Walk":       func() { _ = joiningCalls[2].run(ctx, 0, succeeding, stride.Buffer(1)) },
		"Unordered does not apply to Map":     func() { _, _ = stride.Map(ctx, nil, fn, stride.Unordered()) },
		"Unordered does not apply to Consume": func() { _ = stride.Consume(ctx, src, succeeding, stride.Unordered()) },
		"KeepGoing does not apply to NewPool": func() { stride.NewPool(stride.KeepGoing()) },
	} {
		if got := fmt.Sprint(endingOf(misuse).panicked); !strings.Contains(got, " "+want) {
			t.Errorf("panic %q, want %q", got, want)
		}
	}
}
