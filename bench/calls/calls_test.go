// Package calls measures the joining calls beside their peers.
package calls

import (
	"context"
	"fmt"
	"runtime"
	"sync"
	"testing"
	"time"

	"github.com/destel/rill"
	"github.com/sourcegraph/conc/iter"
	"golang.org/x/sync/errgroup"

	"github.com/stride-go/stride"
	"github.com/stride-go/stride/bench/internal/turns"
)

var ctx = context.Background()

func numbers(n int) []int {
	s := make([]int, n)
	for i := range s {
		s[i] = i
	}
	return s
}

func double(_ context.Context, n int) (int, error) { return 2 * n, nil }

func BenchmarkMap(b *testing.B) {
	for _, n := range []int{10_000, 1_000_000} {
		items := numbers(n)
		var g turns.Group
		run := func(name string, fn func() []int) {
			g.Add(fmt.Sprintf("n=%d/impl=%s", n, name), func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					if last := fn()[n-1]; last != 2*(n-1) {
						b.Fatalf("the last result is %d", last)
					}
				}
			})
		}
		run("stride", func() []int {
			results, _ := stride.Map(ctx, items, double)
			return results
		})
		run("conc", func() []int { return iter.Map(items, func(n *int) int { return 2 * *n }) })
		g.Run(b)
	}
}

func count(yield func(int) bool) {
	for i := 0; yield(i); i++ {
	}
}

// An op is one item of an endless source.
func BenchmarkStream(b *testing.B) {
	var g turns.Group
	g.Add("impl=stride", func(b *testing.B) {
		i := 0
		for n, err := range stride.Stream(ctx, stride.FromSeq(count), double) {
			if n != 2*i || err != nil {
				b.Fatalf("result %d is %d, %v", i, n, err)
			}
			if i++; i == b.N {
				break
			}
		}
	})
	g.Add("impl=rill", func(b *testing.B) {
		in := rill.FromSeq(func(yield func(int) bool) { count(func(i int) bool { return i < b.N && yield(i) }) }, nil)
		i := 0
		for r := range rill.OrderedMap(in, runtime.GOMAXPROCS(0), func(n int) (int, error) { return 2 * n, nil }) {
			if r.Value != 2*i || r.Error != nil {
				b.Fatalf("result %d is %v", i, r)
			}
			i++
		}
	})
	g.Run(b)
}

// BenchmarkEndless reports the live heap early in an endless stream, and much later.
func BenchmarkEndless(b *testing.B) {
	for _, at := range turns.Order([]int{10_000, 5_000_000}) {
		b.Run(fmt.Sprintf("after=%d", at), func(b *testing.B) {
			var grown int64
			for b.Loop() {
				before, i := liveHeap(), 0
				for _, err := range stride.Stream(ctx, stride.FromSeq(count), double) {
					if err != nil {
						b.Fatal(err)
					}
					if i++; i == at {
						grown = liveHeap() - before
						break
					}
				}
			}
			b.ReportMetric(float64(grown), "live-B")
		})
	}
}

func liveHeap() int64 {
	var m runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&m)
	return int64(m.HeapAlloc)
}

func BenchmarkEach(b *testing.B) {
	for _, c := range []struct {
		name  string
		items int
		sleep time.Duration
	}{{"sleepers", 1000, time.Millisecond}, {"fanout", 30, 5 * time.Millisecond}, {"trivial", 10, 0}} {
		items := numbers(c.items)
		task := func(context.Context, int) error { time.Sleep(c.sleep); return nil }
		var contestants turns.Group
		run := func(name string, fn func() error) {
			contestants.Add(fmt.Sprintf("case=%s/impl=%s", c.name, name), func(b *testing.B) {
				for b.Loop() {
					if err := fn(); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
		run("stride", func() error { return stride.Each(ctx, items, task) })
		run("errgroup", func() error {
			g, ctx := errgroup.WithContext(ctx)
			for _, item := range items {
				g.Go(func() error { return task(ctx, item) })
			}
			return g.Wait()
		})
		run("eight", func() error {
			var wg sync.WaitGroup
			for w := range 8 {
				wg.Go(func() {
					for i := w; i < len(items); i += 8 {
						_ = task(ctx, items[i])
					}
				})
			}
			wg.Wait()
			return nil
		})
		contestants.Run(b)
	}
}
