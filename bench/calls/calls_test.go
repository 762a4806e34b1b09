// Package calls measures the joining calls beside their peers.
package calls

import (
	"context"
	"fmt"
	"runtime"
	"testing"

	"github.com/destel/rill"
	"github.com/sourcegraph/conc/iter"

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
			i++
			if i == b.N {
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
