package pool

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stride-go/stride"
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
	}{
		{"empty", func() {}, 1, []int{2, 10, 1000}},
		{"empty", func() {}, 16, []int{2, 10, 1000}},
		{"1us", compute(time.Microsecond), 1, []int{10}},
		{"sleep", func() { time.Sleep(time.Millisecond) }, 1, []int{1000}},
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
		for _, c := range turns.Order([]contestant{{"stride", openStride}, {"go", openGo}}) {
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

func BenchmarkSubmit(b *testing.B) {
	type key struct{}
	request, cancel := context.WithCancel(context.WithValue(ctx, key{}, 1))
	defer cancel()
	for _, c := range []struct {
		name string
		ctx  context.Context
	}{{"background", ctx}, {"request", request}} {
		b.Run("context="+c.name, func(b *testing.B) {
			b.ReportAllocs()
			p := stride.NewPool()
			for range b.N {
				must(p.Submit(c.ctx, func(context.Context) error { return nil }))
			}
			must(p.Shutdown(ctx))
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
// through a million tasks that sleep 1 ms, and a tenth as many.
func BenchmarkPeak(b *testing.B) {
	for _, tasks := range turns.Order([]int{100_000, 1_000_000}) {
		for _, c := range turns.Order(contestants) {
			b.Run(fmt.Sprintf("tasks=%d/impl=%s", tasks, c.name), func(b *testing.B) {
				var ran atomic.Int64
				peak := watchMemory()
				for b.Loop() {
					submit, finish := c.open(1000, func() { time.Sleep(time.Millisecond); ran.Add(1) })
					for range tasks {
						submit()
					}
					finish()
				}
				if b.ReportMetric(peak(), "peak-B"); ran.Load() != int64(b.N*tasks) {
					b.Fatalf("%d tasks ran", ran.Load())
				}
			})
		}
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

// BenchmarkIdle counts the goroutines of a pool of 10, a while after its last task.
func BenchmarkIdle(b *testing.B) {
	for _, c := range turns.Order(contestants) {
		b.Run("impl="+c.name, func(b *testing.B) {
			left := 0
			for b.Loop() {
				time.Sleep(50 * time.Millisecond) // for the last contestant's to go
				before := runtime.NumGoroutine()
				submit, finish := c.open(10, func() { time.Sleep(time.Millisecond) })
				for range 100 {
					submit()
				}
				time.Sleep(1200 * time.Millisecond)
				left = runtime.NumGoroutine() - before
				finish()
			}
			b.ReportMetric(float64(left), "goroutines")
		})
	}
}
