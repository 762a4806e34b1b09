package pool

import (
	"fmt"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stride-go/stride/bench/internal/turns"
)

// compute returns a task that keeps a processor busy for about d.
func compute(d time.Duration) func() {
	spin := func(n int) {
		x := uint64(n) | 1
		for range n {
			x = x*x + 1
		}
		if x == 0 {
			panic("squares are never -1")
		}
	}
	const trial = 1 << 20
	best := time.Hour
	for range 5 {
		start := time.Now()
		spin(trial)
		best = min(best, time.Since(start))
	}
	n := int(trial * d / best)
	return func() { spin(n) }
}

// An op is one task. Opening and closing the pool are timed too.
func BenchmarkTasks(b *testing.B) {
	for _, work := range []struct {
		name       string
		task       func()
		submitters int
		workers    []int
		uncounted  []contestant // These run with no count given.
	}{
		{"empty", func() {}, 1, []int{2, 10}, []contestant{ours, channel, plainGo}},
		{"empty", func() {}, 16, []int{10}, nil},
		{"1us", compute(time.Microsecond), 1, []int{10}, nil},
		{"sleep", func() { time.Sleep(time.Millisecond) }, 1, []int{1000}, []contestant{ours, plainGo}},
	} {
		run := func(c contestant, label string, workers int) {
			b.Run(fmt.Sprintf("case=%s/submitters=%d/workers=%s/impl=%s", work.name, work.submitters, label, c.name), func(b *testing.B) {
				b.ReportAllocs()
				submit, finish := c.open(workers, work.task)
				var wg sync.WaitGroup
				for s := range work.submitters {
					wg.Go(func() {
						for i := s; i < b.N; i += work.submitters {
							submit()
						}
					})
				}
				wg.Wait()
				finish()
			})
		}
		for _, workers := range work.workers {
			for _, c := range turns.Order(contestants) {
				if c.name != "go" {
					run(c, fmt.Sprint(workers), workers)
				}
			}
		}
		for _, c := range turns.Order(work.uncounted) {
			run(c, "any", 0)
		}
	}
}

// An op is a new pool of 10, 10,000 empty tasks, and the shutdown.
func BenchmarkLife(b *testing.B) {
	for _, c := range turns.Order(contestants) {
		b.Run("impl="+c.name, func(b *testing.B) {
			for b.Loop() {
				submit, finish := c.open(10, func() {})
				for range 10_000 {
					submit()
				}
				finish()
			}
		})
	}
}

// BenchmarkWake times one task from submit to start, in a pool whose workers are parked.
func BenchmarkWake(b *testing.B) {
	for _, c := range turns.Order(contestants) {
		b.Run("impl="+c.name, func(b *testing.B) {
			started := make(chan time.Time, 1)
			submit, finish := c.open(10, func() { started <- time.Now() })
			defer finish()
			var waits []time.Duration
			for b.Loop() {
				for idle := time.Now(); time.Since(idle) < 30*time.Microsecond; {
					runtime.Gosched()
				}
				start := time.Now()
				submit()
				waits = append(waits, (<-started).Sub(start))
			}
			slices.Sort(waits)
			b.ReportMetric(float64(waits[len(waits)/2]), "median-ns")
			b.ReportMetric(float64(waits[len(waits)*99/100]), "p99-ns")
		})
	}
}

// BenchmarkPeak reports the most heap and stack in use while 1,000 workers get
// through tasks that sleep 1 ms, and that are submitted faster than that.
func BenchmarkPeak(b *testing.B) {
	const tasks = 200_000
	for _, c := range contestants {
		b.Run("impl="+c.name, func(b *testing.B) {
			var ran atomic.Int64
			peak := watchMemory()
			for b.Loop() {
				submit, finish := c.open(1000, func() { time.Sleep(time.Millisecond); ran.Add(1) })
				for range tasks {
					submit()
				}
				finish()
			}
			b.ReportMetric(peak(), "peak-B")
			if ran.Load() != int64(b.N*tasks) {
				b.Fatalf("%d tasks ran", ran.Load())
			}
		})
	}
}

// watchMemory samples the memory in use until its result is called.
func watchMemory() (peak func() float64) {
	inUse := func() float64 {
		var m runtime.MemStats
		runtime.ReadMemStats(&m)
		return float64(m.HeapAlloc + m.StackInuse)
	}
	runtime.GC()
	runtime.GC()
	before, most := inUse(), make(chan float64)
	go func() {
		for high := before; ; {
			select {
			case most <- high:
				return
			case <-time.After(10 * time.Millisecond):
				high = max(high, inUse())
			}
		}
	}()
	return func() float64 { return <-most - before }
}
