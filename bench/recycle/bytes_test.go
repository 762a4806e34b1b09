package recycle_test

import (
	"math/rand/v2"
	"runtime"
	"sync"
	"testing"

	"github.com/stride-go/stride/bench/internal/turns"
	"github.com/stride-go/stride/recycle"
	"github.com/valyala/bytebufferpool"
)

// The operation is to come by a small object, in a program that has nothing else to collect.
func BenchmarkSmall(b *testing.B) {
	type pair [2]int64
	var escaped *pair
	var g turns.Group
	g.Add("impl=recycle", func(b *testing.B) {
		p := &recycle.Pool[*pair]{New: func() *pair { return new(pair) }}
		for b.Loop() {
			escaped = p.Get()
			*escaped = pair{}
			p.Put(escaped)
		}
	})
	g.Add("impl=none", func(b *testing.B) {
		for b.Loop() {
			escaped = new(pair)
		}
	})
	g.Run(b)
}

// mixedLoad keeps 32 requests in flight. One in 1,000 needs 8 MiB and the rest
// 1 KiB. It reports the live heap that is left when all have ended and one
// collection has run, which a sync.Pool survives.
func mixedLoad[T any](b *testing.B, get func(n int) T, put func(T)) {
	const requests = 200_000
	live := func() float64 {
		var m runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&m)
		return float64(m.HeapAlloc)
	}
	runtime.GC()
	before := live()
	random := rand.New(rand.NewPCG(1, 2))
	for b.Loop() {
		var inFlight [32]T
		for i := range inFlight {
			inFlight[i] = get(objectSize)
		}
		for i := range requests {
			n := objectSize
			if random.IntN(1000) == 0 {
				n = 8 << 20
			}
			put(inFlight[i%len(inFlight)])
			inFlight[i%len(inFlight)] = get(n)
		}
		for _, buf := range inFlight {
			put(buf)
		}
		clear(inFlight[:])
	}
	b.ReportMetric(max(live()-before, 0), "retained-B")
	b.ReportMetric(float64(b.Elapsed())/float64(b.N)/requests, "ns/op")
	runtime.KeepAlive(put)
}

func BenchmarkMixed(b *testing.B) {
	var g turns.Group
	g.Add("impl=bytes", func(b *testing.B) {
		p := new(recycle.Bytes)
		mixedLoad(b, p.Get, p.Put)
	})
	g.Add("impl=syncpool", func(b *testing.B) {
		p := &sync.Pool{New: func() any { return new([]byte) }}
		mixedLoad(b, func(n int) *[]byte {
			buf := p.Get().(*[]byte)
			*buf = resize(*buf, n)
			return buf
		}, func(buf *[]byte) { p.Put(buf) })
	})
	g.Add("impl=bytebufferpool", func(b *testing.B) {
		p := new(bytebufferpool.Pool)
		mixedLoad(b, func(n int) *bytebufferpool.ByteBuffer {
			buf := p.Get()
			buf.B = resize(buf.B, n)
			return buf
		}, p.Put)
	})
	g.Run(b)
}
