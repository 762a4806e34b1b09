package share

import (
	"sync/atomic"

	"github.com/stride-go/stride/par/internal/slice"
)

// helpersPerProc caps the helpers that exist, waiting ones included. It leaves
// room for each processor to be a few nested joins deep.
const helpersPerProc = 4

// The process's budget of helpers. It changes when a helper starts or ends and
// when a caller waits, never for a chunk.
var (
	helpers atomic.Int32 // goroutines started by any job and not yet gone
	idle    atomic.Int32 // callers blocked in join, and dismissed helpers: they need no processor
)

// reserve books a helper for j, if j can use one and a processor is free for it.
func (j *job) reserve() bool {
	procs := int32(j.processors())
	if !raise(&helpers, min(procs-1+idle.Load(), helpersPerProc*procs)) {
		return false
	}
	if !raise(&j.hired, j.mostHelpers()) {
		helpers.Add(-1)
		return false
	}
	return true
}

// mostHelpers leaves a processor for the caller, until it joins.
func (j *job) mostHelpers() int32 {
	return int32(min(j.processors(), j.n) - slice.OneIf(!j.joining.Load()))
}

// raise adds one to count unless that would take it past limit.
func raise(count *atomic.Int32, limit int32) bool {
	for {
		n := count.Load()
		if n >= limit {
			return false
		}
		if count.CompareAndSwap(n, n+1) {
			return true
		}
	}
}

// release gives up a helper's reservation. It returns hires as it was before.
func (j *job) release() uint32 {
	seen := hires.Load()
	j.hired.Add(-1)
	helpers.Add(-1)
	return seen
}
