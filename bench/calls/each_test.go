//go:build unix

package calls

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/stride-go/stride"
	"github.com/stride-go/stride/bench/internal/turns"
	"github.com/stride-go/stride/bench/internal/usage"
)

// warmUpTime is for calls that are not timed, so that a repeated call is measured as one.
const warmUpTime = 200 * time.Millisecond

type task = func(context.Context, int) error

func wait(d time.Duration) task {
	return func(context.Context, int) error {
		time.Sleep(d)
		return nil
	}
}

// query takes 1 ms × (1 + (n/best)²) with n in flight, so most get done with best at once.
func query(best float64) task {
	var inFlight atomic.Int64
	return func(context.Context, int) error {
		load := float64(inFlight.Add(1)) / best
		defer inFlight.Add(-1)
		time.Sleep(time.Duration(float64(time.Millisecond) * (1 + load*load)))
		return nil
	}
}

// keepBusy gives each processor a goroutine that computes, until the benchmark ends.
// They yield as often as the handlers of a busy service would end.
func keepBusy(b *testing.B) {
	const turn = 200 * time.Microsecond
	var wg sync.WaitGroup
	b.Cleanup(wg.Wait)
	for range runtime.GOMAXPROCS(0) {
		wg.Go(func() {
			for b.Context().Err() == nil {
				for began := time.Now(); time.Since(began) < turn; {
				}
				runtime.Gosched()
			}
		})
	}
}

func unlimited(items []int, do task) error {
	g, ctx := errgroup.WithContext(ctx)
	for _, item := range items {
		g.Go(func() error { return do(ctx, item) })
	}
	return g.Wait()
}

func fixed(workers int, items []int, do task) error {
	var g errgroup.Group
	for w := range workers {
		g.Go(func() (err error) {
			for i := w; i < len(items) && err == nil; i += workers {
				err = do(ctx, items[i])
			}
			return err
		})
	}
	return g.Wait()
}

// An op is one call. The cases share a call site, whose limit stride remembers, so
// run each in a process of its own.
func BenchmarkEach(b *testing.B) {
	for _, c := range []struct {
		name    string
		items   int
		do      task
		workers int  // of the contestant with a fixed count, if there is one
		busy    bool // other goroutines compute
		first   bool // each call has a new limiter, and so knows nothing
	}{
		{name: "trivial", items: 10, do: func(context.Context, int) error { return nil }},
		{name: "5x1ms", items: 5, do: wait(time.Millisecond)},
		{name: "50x2ms", items: 50, do: wait(2 * time.Millisecond)},
		{name: "200x20ms", items: 200, do: wait(20 * time.Millisecond)},
		{name: "busy", items: 30, do: wait(20 * time.Millisecond), busy: true},
		{name: "pages", items: 60, do: query(4), workers: 4},
		{name: "first", items: 1000, do: wait(time.Millisecond), workers: 8, first: true},
	} {
		items := numbers(c.items)
		var contestants turns.Group
		add := func(name string, call func() error) {
			contestants.Add("case="+c.name+"/impl="+name, func(b *testing.B) {
				if c.busy {
					keepBusy(b)
				}
				timeCalls(b, call)
			})
		}
		if c.first {
			add("stride", func() error { return stride.Each(ctx, items, c.do, stride.WithLimiter(new(stride.Limiter))) })
		} else {
			add("stride", func() error { return stride.Each(ctx, items, c.do) })
		}
		add("errgroup", func() error { return unlimited(items, c.do) })
		if c.workers > 0 {
			add("fixed", func() error { return fixed(c.workers, items, c.do) })
		}
		contestants.Run(b)
	}
}

func timeCalls(b *testing.B, call func() error) {
	mustCall := func() {
		if err := call(); err != nil {
			b.Fatal(err)
		}
	}
	for began := time.Now(); time.Since(began) < warmUpTime; {
		mustCall()
	}
	b.ReportAllocs()
	before := usage.ProcessorTime()
	for b.Loop() {
		mustCall()
	}
	b.ReportMetric(float64(usage.ProcessorTime()-before)/float64(b.N), "cpu-ns/op")
}
