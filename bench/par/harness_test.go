// Package par_test sets package par beside a plain loop, a split by hand, conc,
// package slices and, if cargo is installed, Rust's Rayon.
package par_test

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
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

// impl times call as the contestant of that name, after one call to warm up.
func impl(b *testing.B, name string, call func()) {
	b.Run("impl="+name, func(b *testing.B) {
		call()
		for b.Loop() {
			call()
		}
	})
}

// prepared times call, which does the work so many times, but not the prepare
// before it. Stopping b's timer instead would stop the world each time.
func prepared(b *testing.B, name string, times int, prepare, call func()) {
	b.Run("impl="+name, func(b *testing.B) {
		var total time.Duration
		for b.Loop() {
			prepare()
			start := time.Now()
			call()
			total += time.Since(start)
		}
		b.ReportMetric(float64(total)/float64(b.N*times), "ns/op")
	})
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

var buildRayon = sync.OnceValue(func() error {
	cmd := exec.Command("cargo", "build", "--release", "--locked", "--quiet", "--target-dir=target")
	cmd.Dir, cmd.Stderr = "rayon", os.Stderr
	return cmd.Run()
})

// rayon reports the time that the program in ./rayon measures for the same work,
// on as many threads.
func rayon(b *testing.B, work string, n int) {
	b.Run("impl=rayon", func(b *testing.B) {
		if _, err := exec.LookPath("cargo"); err != nil {
			b.Skip(err)
		}
		if err := buildRayon(); err != nil {
			b.Fatal("cargo build: ", err)
		}
		var total float64
		for b.Loop() {
			cmd := exec.Command("rayon/target/release/rayon-peer", work, strconv.Itoa(n))
			cmd.Env = append(cmd.Environ(), fmt.Sprint("RAYON_NUM_THREADS=", runtime.GOMAXPROCS(0)))
			cmd.Stderr = os.Stderr
			out, err := cmd.Output()
			if err != nil {
				b.Fatal(err)
			}
			nanos, err := strconv.ParseFloat(strings.TrimSpace(string(out)), 64)
			if err != nil {
				b.Fatal(err)
			}
			total += nanos
		}
		b.ReportMetric(total/float64(b.N), "ns/op")
	})
}

func bySize(b *testing.B, sizes []int, run func(b *testing.B, n int)) {
	for _, n := range sizes {
		b.Run(fmt.Sprint("n=", n), func(b *testing.B) { run(b, n) })
	}
}
