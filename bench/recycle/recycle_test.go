// Package recycle_test measures package recycle beside sync.Pool,
// bytebufferpool and no pool at all.
//
// Where Get and Put themselves are timed, each pool is called directly: a
// function value in between would cost a good part of what is measured.
package recycle_test

import (
	"sync"
	"testing"
	"time"

	"github.com/stride-go/stride/bench/internal/turns"
	"github.com/stride-go/stride/recycle"
	"github.com/valyala/bytebufferpool"
)

const (
	objectSize = 1 << 10
	burstSize  = 64
)

type object [objectSize]byte

// A contestant fills a slice of its own with objects and gives them back.
type contestant struct {
	name string
	// start makes a pool. Each goroutine calls its result once, with the number
	// of objects that it holds at a time, to get the function that does so for
	// some rounds.
	start func() func(held int) func(rounds int)
}

var contestants = []contestant{
	{"recycle", func() func(int) func(int) {
		p := &recycle.Pool[*object]{New: func() *object { return new(object) }}
		return func(n int) func(int) {
			held := hand[*object](n)
			return func(rounds int) {
				for range rounds {
					for i := range held {
						held[i] = p.Get()
					}
					for _, o := range held {
						p.Put(o)
					}
				}
				clear(held)
			}
		}
	}},
	{"syncpool", func() func(int) func(int) {
		p := &sync.Pool{New: func() any { return new(object) }}
		return func(n int) func(int) {
			held := hand[*object](n)
			return func(rounds int) {
				for range rounds {
					for i := range held {
						held[i] = p.Get().(*object)
					}
					for _, o := range held {
						p.Put(o)
					}
				}
				clear(held)
			}
		}
	}},
	{"bytebufferpool", func() func(int) func(int) {
		p := new(bytebufferpool.Pool)
		return func(n int) func(int) {
			held := hand[*bytebufferpool.ByteBuffer](n)
			return func(rounds int) {
				for range rounds {
					for i := range held {
						held[i] = p.Get()
						held[i].B = resize(held[i].B, objectSize)
					}
					for _, o := range held {
						p.Put(o)
					}
				}
				clear(held)
			}
		}
	}},
	{"none", func() func(int) func(int) {
		return func(n int) func(int) {
			held := hand[*object](n)
			return func(rounds int) {
				for range rounds {
					for i := range held {
						held[i] = new(object)
					}
				}
				clear(held)
			}
		}
	}},
}

// hand returns a slice that shares no cache line with another goroutine's.
func hand[T any](n int) []T { return make([]T, n, n+32) }

func resize(buf []byte, n int) []byte {
	if cap(buf) < n {
		return make([]byte, n)
	}
	return buf[:n]
}

func sizedGet(p *bytebufferpool.Pool, n int) func() *bytebufferpool.ByteBuffer {
	return func() *bytebufferpool.ByteBuffer {
		buf := p.Get()
		buf.B = resize(buf.B, n)
		return buf
	}
}

// share splits b.N objects among goroutines that each hold some at a time.
func share(b *testing.B, goroutines, held int, worker func(held int) func(rounds int)) {
	var wg sync.WaitGroup
	for range goroutines {
		wg.Go(func() { worker(held)(b.N/held/goroutines + 1) })
	}
	wg.Wait()
}

// The operation is one object's Get and Put.
func BenchmarkReuse(b *testing.B) {
	for _, c := range []struct {
		name             string
		held, goroutines int
	}{
		{"case=single/goroutines=1", 1, 1},
		{"case=single/goroutines=16", 1, 16},
		{"case=burst/goroutines=1", burstSize, 1},
		{"case=burst/goroutines=16", burstSize, 16},
	} {
		for _, impl := range turns.Order(contestants) {
			b.Run(c.name+"/impl="+impl.name, func(b *testing.B) { share(b, c.goroutines, c.held, impl.start()) })
		}
	}
}

// The operation is one Get and Put in a pool that is used too seldom to keep
// caches: bursts of 16, 100 µs apart. Only the bursts are timed.
func BenchmarkSeldom(b *testing.B) {
	const held = 16
	for _, impl := range turns.Order(contestants) {
		b.Run("case=seldom/goroutines=1/impl="+impl.name, func(b *testing.B) {
			burst := impl.start()(held)
			var busy time.Duration
			for b.Loop() {
				start := time.Now()
				burst(1)
				busy += time.Since(start)
				for time.Since(start) < 100*time.Microsecond {
				}
			}
			b.ReportMetric(float64(busy)/float64(b.N)/held, "ns/op")
		})
	}
}

// handOver gets b.N objects on one goroutine and puts them on another. They
// travel in batches, or the channel would be most of what is measured.
func handOver[T any](b *testing.B, get func() T, put func(T)) {
	full := make(chan [burstSize]T, 16)
	go func() {
		defer close(full)
		var batch [burstSize]T
		for range b.N/burstSize + 1 {
			for i := range batch {
				batch[i] = get()
			}
			full <- batch
		}
	}()
	for batch := range full {
		for _, x := range batch {
			put(x)
		}
	}
}

func BenchmarkHandOver(b *testing.B) {
	const name = "case=handover/goroutines=2/impl="
	var g turns.Group
	g.Add(name+"recycle", func(b *testing.B) {
		p := &recycle.Pool[*object]{New: func() *object { return new(object) }}
		handOver(b, p.Get, p.Put)
	})
	g.Add(name+"syncpool", func(b *testing.B) {
		p := &sync.Pool{New: func() any { return new(object) }}
		handOver(b, func() *object { return p.Get().(*object) }, func(o *object) { p.Put(o) })
	})
	g.Add(name+"bytebufferpool", func(b *testing.B) {
		p := new(bytebufferpool.Pool)
		handOver(b, sizedGet(p, objectSize), p.Put)
	})
	g.Add(name+"none", func(b *testing.B) {
		handOver(b, func() *object { return new(object) }, func(*object) {})
	})
	g.Run(b)
}
