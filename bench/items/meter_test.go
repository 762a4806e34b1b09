//go:build unix

// Package items measures Budget, PerKey and Graph for the suite of that name.
//
// Virtual time needs a *testing.T, so the measurements are tests. They check
// that all the work was done, at a small size unless -full is given.
package items

import (
	"flag"
	"fmt"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"testing"
	"time"

	"github.com/stride-go/stride/bench/internal/usage"
)

var full = flag.Bool("full", false, "run at full size, and print the figures in Go's benchmark format")

// scaled is n with -full, and a hundredth of it otherwise.
func scaled(n int) int {
	if *full {
		return n
	}
	return n / 100
}

// report prints figures, which are pairs of a value and its unit.
func report(name string, figures ...any) {
	if *full {
		fmt.Println(append([]any{"Benchmark" + name, 1}, figures...)...)
	}
}

// BenchmarkMachine makes go test print the processor's name, which the report quotes.
func BenchmarkMachine(b *testing.B) { b.ReportMetric(float64(runtime.GOMAXPROCS(0)), "procs") }

type cost struct {
	wall, cpu int64 // nanoseconds
	peak      int64 // bytes taken from the system, beyond those held at the start
}

func measure(work func()) (c cost) {
	debug.FreeOSMemory()
	base, cpu, start := heldBytes(), int64(usage.ProcessorTime()), time.Now()
	done, peak := make(chan struct{}), make(chan int64, 1)
	go func() {
		for most, tick := base, time.Tick(5*time.Millisecond); ; {
			select {
			case <-tick:
				most = max(most, heldBytes())
			case <-done:
				peak <- max(most, heldBytes())
				return
			}
		}
	}()
	work()
	close(done)
	return cost{int64(time.Since(start)), int64(usage.ProcessorTime()) - cpu, <-peak - base}
}

func heldBytes() int64 {
	s := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	metrics.Read(s)
	return int64(s[0].Value.Uint64() - s[1].Value.Uint64())
}
