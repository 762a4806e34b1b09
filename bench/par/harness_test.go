// Package par_test sets package par beside a plain loop, a split by hand, conc,
// package slices, Rust's Rayon if cargo is installed, and NumPy if python3 is.
package par_test

import (
	"fmt"
	"runtime"
	"sync"
	"testing"
	"time"

	"github.com/stride-go/stride/bench/internal/turns"
)

// mix is a few nanoseconds of work, and turns indices into random keys.
func mix(i int64) int64 {
	x := uint64(i)
	for range 3 {
		x = (x ^ x>>31) * 0x9e3779b97f4a7c15
	}
	return int64(x)
}

func generate[E any](n int, at func(i int) E) []E {
	s := make([]E, n)
	for i := range s {
		s[i] = at(i)
	}
	return s
}

func keys(n int) []int64 { return generate(n, func(i int) int64 { return mix(int64(i)) }) }

// A contestant is one way to do a case's work. Each is measured alike, here and
// in ./rayon and ./numpy: it warms up, runs for -benchtime, and reports its mean time for a call.
type contestant struct {
	name string
	run  func(*testing.B)
}

// compete runs the contestants one after another, in this round's order.
func compete(b *testing.B, contestants ...contestant) {
	for _, c := range turns.Order(contestants) {
		b.Run("impl="+c.name, c.run)
	}
}

// warmUpTime lets threads wake, and the allocator settle on the memory that it reuses.
const warmUpTime = 10 * time.Millisecond

// warmUp calls call for warmUpTime, and at least once.
func warmUp(call func()) {
	start := time.Now()
	for call(); time.Since(start) < warmUpTime; {
		call()
	}
}

// impl times call.
func impl(name string, call func()) contestant {
	return contestant{name, func(b *testing.B) {
		warmUp(call)
		for b.Loop() {
			call()
		}
	}}
}

// prepared times call, which does the work so many times, but not the prepare
// before it. Stopping b's timer instead would stop the world each time.
func prepared(name string, times int, prepare, call func()) contestant {
	return contestant{name, func(b *testing.B) {
		warmUp(func() { prepare(); call() })
		var total time.Duration
		for b.Loop() {
			prepare()
			start := time.Now()
			call()
			total += time.Since(start)
		}
		b.ReportMetric(float64(total)/float64(b.N*times), "ns/op")
	}}
}

// byHand is the usual split: a goroutine and an equal range for each processor.
func byHand(n int, body func(part, lo, hi int)) {
	var wg sync.WaitGroup
	parts := runtime.GOMAXPROCS(0)
	for p := range parts {
		wg.Go(func() { body(p, p*n/parts, (p+1)*n/parts) })
	}
	wg.Wait()
}

func bySize(b *testing.B, sizes []int, run func(b *testing.B, n int)) {
	for _, n := range sizes {
		b.Run(fmt.Sprint("n=", n), func(b *testing.B) { run(b, n) })
	}
}
