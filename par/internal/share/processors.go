package share

import (
	"runtime"
	"sync/atomic"
)

// single is set if GOMAXPROCS was 1 when it was last read.
var single atomic.Bool

// oneProcessor reports whether GOMAXPROCS is known to be 1. It asks only if that
// is likely, since asking takes a lock that many processors would fight over.
func oneProcessor() bool { return single.Load() && readProcessors() == 1 }

func readProcessors() int {
	procs := runtime.GOMAXPROCS(0)
	if single.Load() != (procs == 1) {
		single.Store(procs == 1)
	}
	return procs
}

// processors is GOMAXPROCS, read once and only by jobs that last.
func (j *job) processors() int {
	if j.procs.Load() == 0 {
		j.procs.CompareAndSwap(0, int32(readProcessors()))
	}
	return int(j.procs.Load())
}
