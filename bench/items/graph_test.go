//go:build unix

package items

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stride-go/stride"
	"github.com/stride-go/stride/bench/internal/turns"
)

const width = 100

// A graph has its items in layers. Each needs five of the layer before, and takes 1 to 100 ms.
type graph struct {
	items []int
	needs [][]int
	takes []time.Duration
}

func newGraph(n int) graph {
	r := rand.New(rand.NewPCG(1, 2))
	g := graph{make([]int, n), make([][]int, n), make([]time.Duration, n)}
	for i := range n {
		g.items[i], g.takes[i] = i, time.Duration(1+r.IntN(100))*time.Millisecond
		for fifth := 0; fifth < 5 && i >= width; fifth++ {
			g.needs[i] = append(g.needs[i], (i/width-1)*width+fifth*width/5+r.IntN(width/5))
		}
	}
	return g
}

func (g graph) criticalPath() time.Duration {
	ends := slices.Clone(g.takes)
	for i, needs := range g.needs {
		for _, need := range needs {
			ends[i] = max(ends[i], ends[need]+g.takes[i])
		}
	}
	return slices.Max(ends)
}

func (g graph) run(t *testing.T, work func(int)) {
	var ran atomic.Int64
	err := stride.Graph(t.Context(), g.items, func(i int) []int { return g.needs[i] }, func(_ context.Context, i int) error {
		work(i)
		ran.Add(1)
		return nil
	}, stride.WithLimiter(new(stride.Limiter))) // It starts cold.
	if err != nil || ran.Load() != int64(len(g.items)) {
		t.Errorf("ran %d of %d items: %v", ran.Load(), len(g.items), err)
	}
}

func TestGraphCost(t *testing.T) {
	for _, n := range turns.Order([]int{scaled(100_000), scaled(1_000_000)}) {
		g := newGraph(n)
		spent := measure(func() { g.run(t, func(int) {}) })
		report(fmt.Sprint("Graph/n=", n), spent.cpu/int64(n), "cpu-ns/item", spent.peak/int64(n), "peak-B/item")
	}
}

func TestCriticalPath(t *testing.T) {
	g := newGraph(scaled(100_000))
	report("Path/impl=critical", int64(g.criticalPath()), "ns/op")
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		g.run(t, func(i int) { time.Sleep(g.takes[i]) })
		report("Path/impl=auto", int64(time.Since(start)), "ns/op")
	})
}
