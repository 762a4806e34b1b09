package recycle_test

import (
	"fmt"
	"runtime"
	"sync"
	"testing"
	"time"

	"github.com/stride-go/stride/bench/internal/turns"
	"github.com/stride-go/stride/recycle"
	"github.com/valyala/bytebufferpool"
)

// collections is more than a sync.Pool survives.
const collections = 3

// The operation is a burst and the collections after it. The metric
// burst-ns leaves the collections out.
func BenchmarkCollected(b *testing.B) {
	for _, c := range []struct{ held, size int }{{burstSize, 32 << 10}, {1024, 1 << 10}} {
		name := fmt.Sprintf("case=%dx%dKiB/impl=", c.held, c.size>>10)
		newBuffer := func() []byte { return make([]byte, c.size) }
		var g turns.Group
		g.Add(name+"recycle", func(b *testing.B) {
			p := &recycle.Pool[[]byte]{New: newBuffer}
			burstsAndCollections(b, c.held, p.Get, p.Put)
		})
		g.Add(name+"syncpool", func(b *testing.B) {
			p := &sync.Pool{New: func() any { return new(newBuffer()) }}
			burstsAndCollections(b, c.held, p.Get, p.Put)
		})
		g.Add(name+"bytebufferpool", func(b *testing.B) {
			p := new(bytebufferpool.Pool)
			burstsAndCollections(b, c.held, sizedGet(p, c.size), p.Put)
		})
		g.Add(name+"none", func(b *testing.B) {
			burstsAndCollections(b, c.held, newBuffer, func([]byte) {})
		})
		g.Run(b)
	}
}

func burstsAndCollections[T any](b *testing.B, n int, get func() T, put func(T)) {
	held := make([]T, n)
	round := func() (inBurst time.Duration) {
		start := time.Now()
		for i := range held {
			held[i] = get()
		}
		for _, x := range held {
			put(x)
		}
		clear(held)
		inBurst = time.Since(start)
		for range collections {
			runtime.GC()
		}
		return inBurst
	}
	for range 10 { // to warm the pool
		round()
	}
	var inBursts time.Duration
	for b.Loop() {
		inBursts += round()
	}
	b.ReportMetric(float64(inBursts)/float64(b.N), "burst-ns")
}
