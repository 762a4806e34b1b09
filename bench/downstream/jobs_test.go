package downstream

import (
	"context"
	"errors"
	"math/rand/v2"
	"runtime"
	"runtime/metrics"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stride-go/stride"
)

// hopeless is how many times as long as stride a fixed count may take before it is stopped.
const hopeless = 2.5

// A job's open starts what it needs, and returns the number of items and the work on one.
type job struct {
	name string
	open func(b *testing.B) (items int, do func(item int) error)
}

var jobs = []job{
	{"download", download(0)},
	{"resumed", download(0.5)},
	{"parse", parse},
	repeated(pgHotRows, 12_000),
	repeated(pgRefusing, 7_000),
	repeated(pgSlow, 10_000),
	repeated(nginxConns, 1_300),
	repeated(nginxRate, 4_000),
}

// repeated makes a job of a workload. The counts above give about two seconds.
func repeated(w workload, items int) job {
	return job{w.name, func(b *testing.B) (int, func(int) error) {
		t, _ := w.open(b)
		warmUp(b, t)
		return items, func(int) error { return t() }
	}}
}

// A runner does each item, and returns when all are done or ctx is.
type runner func(ctx context.Context, items []int, do func(int) error) error

func withStride(ctx context.Context, items []int, do func(int) error) error {
	limiter, stop := traced()
	defer stop()
	return stride.Each(ctx, items, func(_ context.Context, i int) error { return do(i) }, limiter)
}

// byHand is n workers that wait out each refusal, with pauses that double.
func byHand(n int) runner {
	return func(ctx context.Context, items []int, do func(int) error) error {
		ctx, cancel := context.WithCancelCause(ctx)
		defer cancel(nil)
		var next atomic.Int64
		var wg sync.WaitGroup
		for range n {
			wg.Go(func() {
				for i := next.Add(1) - 1; i < int64(len(items)) && ctx.Err() == nil; i = next.Add(1) - 1 {
					err := do(items[i])
					for pause := 10 * time.Millisecond; errors.Is(err, stride.ErrOverloaded) && ctx.Err() == nil; pause = min(2*pause, time.Second) {
						time.Sleep(pause/2 + rand.N(pause))
						err = do(items[i])
					}
					if err != nil {
						cancel(err)
					}
				}
			})
		}
		wg.Wait()
		return context.Cause(ctx)
	}
}

// A finish is how one run of a job went.
type finish struct {
	took, busy time.Duration
	peak       uint64 // bytes of heap, garbage included
	stopped    bool
}

func timeJob(b *testing.B, run runner, n int, do func(int) error, longest time.Duration) (f finish) {
	items := make([]int, n)
	for i := range items {
		items[i] = i
	}
	var mu sync.Mutex
	heap := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	runtime.GC()
	ctx, cancel := context.WithTimeout(b.Context(), longest)
	defer cancel()
	began := time.Now()
	err := run(ctx, items, func(i int) error {
		start := time.Now()
		err := do(i)
		mu.Lock()
		defer mu.Unlock()
		metrics.Read(heap)
		f.busy, f.peak = f.busy+time.Since(start), max(f.peak, heap[0].Value.Uint64())
		return err
	})
	if f.took, f.stopped = time.Since(began), errors.Is(err, context.DeadlineExceeded); err != nil && !f.stopped {
		b.Fatal(err)
	}
	return f
}

// Run with -benchtime=1x. A machine's speed drifts, so the counts run in random order,
// and stride before, amid and after them. Its middle time counts.
func BenchmarkJobs(b *testing.B) {
	for _, j := range jobs {
		b.Run("case="+j.name, func(b *testing.B) {
			n, do := j.open(b)
			ours := []finish{timeJob(b, withStride, n, do, time.Hour)}
			theirs := make([]finish, len(counts))
			for turn, i := range rand.Perm(len(counts)) {
				theirs[i] = timeJob(b, byHand(counts[i]), n, do, time.Duration(hopeless*float64(ours[0].took)))
				if turn == len(counts)/2 || turn == len(counts)-1 {
					ours = append(ours, timeJob(b, withStride, n, do, time.Hour))
				}
			}
			for i, count := range counts {
				theirs[i].report(b, strconv.Itoa(count))
			}
			slices.SortFunc(ours, func(a, b finish) int { return int(a.took - b.took) })
			ours[1].report(b, "stride")
		})
	}
}

// BenchmarkCourse reports the limit at each moment of one job. Run with -benchtime=1x.
func BenchmarkCourse(b *testing.B) {
	const every = 50 * time.Millisecond
	n, do := repeated(pgSlow, 10_000).open(b)
	var limiter stride.Limiter
	var limits []int
	done := make(chan error)
	go func() {
		done <- stride.Each(b.Context(), make([]int, n), func(_ context.Context, i int) error { return do(i) }, stride.WithLimiter(&limiter))
	}()
	for tick := time.Tick(every); done != nil; {
		select {
		case <-tick:
			limits = append(limits, limiter.Stats().Limit)
		case err := <-done:
			if done = nil; err != nil {
				b.Fatal(err)
			}
		}
	}
	for i, limit := range limits {
		at := "at=" + strconv.FormatFloat((time.Duration(i+1)*every).Seconds(), 'f', 2, 64)
		b.Run(at+"/line=limit", func(b *testing.B) { b.ReportMetric(float64(limit), "places") })
		b.Run(at+"/line=pool", func(b *testing.B) { b.ReportMetric(largeLimit, "places") })
	}
}

func (f finish) report(b *testing.B, name string) {
	b.Run("impl="+name, func(b *testing.B) {
		stopped := 0.0
		if f.stopped {
			stopped = 1
		}
		b.ReportMetric(float64(f.took), "ns/op")
		b.ReportMetric(stopped, "stopped")
		b.ReportMetric(float64(f.busy)/float64(f.took), "in-flight")
		b.ReportMetric(float64(f.peak), "peak-B")
	})
}
