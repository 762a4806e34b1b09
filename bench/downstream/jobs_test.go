package downstream

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"runtime/metrics"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stride-go/stride"
)

// hopeless is how many times as long as stride a fixed count may take before it is stopped.
const hopeless = 1.5

// duels is how often stride and the best count are timed side by side.
const duels = 3

// A job's open starts what it needs, and returns the number of items and the work on one.
type job struct {
	name string
	open func(b *testing.B) (items int, do func(item int) error)
	page int // if not 0, there is a call for each so many items
}

var jobs = []job{
	{name: "download", open: download(0)},
	{name: "resumed", open: download(0.5)},
	{name: "parse", open: parse},
	{name: "pg-pages", open: repeated(pgHotRows, 12_000).open, page: 60},
	repeated(pgRefusing, 7_000),
	repeated(pgSlow, 10_000),
	repeated(nginxConns, 1_300),
	repeated(nginxRate, 4_000),
}

// repeated makes a job of a workload. The counts above give about two seconds.
func repeated(w workload, items int) job {
	return job{name: w.name, open: func(b *testing.B) (int, func(int) error) {
		t := w.warm(b)
		return items, func(int) error { return t() }
	}}
}

// A runner does each item, and returns when all are done or ctx is.
type runner func(ctx context.Context, items []int, do func(int) error) error

// cold has a new limiter, so it knows nothing of earlier jobs.
func cold(ctx context.Context, items []int, do func(int) error) error {
	return stride.Each(ctx, items, func(_ context.Context, i int) error { return do(i) }, stride.WithLimiter(new(stride.Limiter)))
}

// remembering starts where its last call ended, so only one job in a process starts cold with it.
func remembering(ctx context.Context, items []int, do func(int) error) error {
	return stride.Each(ctx, items, func(_ context.Context, i int) error { return do(i) })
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

func (j job) run(b *testing.B, run runner, n int, do func(int) error, longest time.Duration) (f finish) {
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
	metered := func(i int) error {
		start := time.Now()
		err := do(i)
		mu.Lock()
		defer mu.Unlock()
		metrics.Read(heap)
		f.busy, f.peak = f.busy+time.Since(start), max(f.peak, heap[0].Value.Uint64())
		return err
	}
	var err error
	for page := range slices.Chunk(items, cmp.Or(j.page, n)) {
		if err = run(ctx, page, metered); err != nil {
			break
		}
	}
	f.took, f.stopped = time.Since(began), errors.Is(err, context.DeadlineExceeded)
	if err != nil && !f.stopped {
		b.Fatal(err)
	}
	return f
}

// A duel is a run of stride and a run of the best fixed count.
type duel struct{ ours, best finish }

func (d duel) speed() float64 { return d.ours.speed(d.best) }

// BenchmarkJobs times stride, and then each count in random order. The best of those is
// partly the luckiest, so it meets stride again, and the middle duel counts.
func BenchmarkJobs(b *testing.B) {
	for _, j := range jobs {
		b.Run("case="+j.name, func(b *testing.B) {
			n, do := j.open(b)
			selfSizing, wanted := cold, duels
			if j.page > 0 {
				selfSizing, wanted = remembering, 1
			}
			first := j.run(b, selfSizing, n, do, time.Hour)
			theirs := make([]finish, len(counts))
			for _, i := range rand.Perm(len(counts)) {
				theirs[i] = j.run(b, byHand(counts[i]), n, do, time.Duration(hopeless*float64(first.took)))
			}
			best := slices.MinFunc(theirs, func(a, b finish) int { return cmp.Compare(a.took, b.took) })
			workers := counts[slices.Index(theirs, best)]
			all := []duel{{first, best}}
			for len(all) < wanted {
				all = append(all, duel{j.run(b, selfSizing, n, do, time.Hour), j.run(b, byHand(workers), n, do, time.Hour)})
			}
			slices.SortFunc(all, func(a, b duel) int { return cmp.Compare(a.speed(), b.speed()) })
			middle := all[len(all)/2]

			for i, count := range counts {
				b.Run(fmt.Sprint("impl=", count), func(b *testing.B) { theirs[i].report(b, best) })
			}
			b.Run("impl=stride", func(b *testing.B) { middle.ours.report(b, middle.best) })
			b.Run("impl=best", func(b *testing.B) {
				b.ReportMetric(float64(workers), "workers")
				b.ReportMetric(float64(middle.best.took), "ns/op")
				b.ReportMetric(float64(middle.best.peak), "peak-B")
			})
		})
	}
}

// speed is a percentage of best's.
func (f finish) speed(best finish) float64 { return 100 * float64(best.took) / float64(f.took) }

func (f finish) report(b *testing.B, best finish) {
	stopped := 0.0
	if f.stopped {
		stopped = 1
	}
	b.ReportMetric(float64(f.took), "ns/op")
	b.ReportMetric(f.speed(best), "speed-%")
	b.ReportMetric(stopped, "stopped")
	b.ReportMetric(float64(f.busy)/float64(f.took), "in-flight")
	b.ReportMetric(float64(f.peak), "peak-B")
}
