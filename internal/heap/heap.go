// Package heap tells how much memory the program holds, and what the collector is doing.
// Its functions allocate nothing, once the runtime has set up its metrics.
package heap

import (
	"math"
	"runtime/metrics"
	"sync"
)

// tightShare is the part of GOMEMLIMIT that counts as near it. The collector
// needs headroom for garbage, and runs almost without pause once that is gone.
const tightShare = 0.8

// The samples are shared, because metrics.Read would move local ones to the
// heap. It lets in one caller at a time anyway.
var (
	mu    sync.Mutex
	sizes = [...]metrics.Sample{
		{Name: "/gc/gomemlimit:bytes"},
		{Name: "/gc/heap/live:bytes"},
		{Name: "/gc/scan/stack:bytes"},
		{Name: "/gc/cycles/total:gc-cycles"},
	}
	times = [...]metrics.Sample{
		{Name: "/cpu/classes/total:cpu-seconds"},
		{Name: "/cpu/classes/gc/total:cpu-seconds"},
		{Name: "/cpu/classes/idle:cpu-seconds"},
		{Name: "/cpu/classes/scavenge/total:cpu-seconds"},
		{Name: "/cpu/classes/user:cpu-seconds"},
	}
)

// A Use is the memory in use as of the last collection. Without GOMEMLIMIT it is all zero.
type Use struct {
	Limit       float64 // GOMEMLIMIT, in bytes
	Live        float64 // heap and stacks. Garbage is left out: with GOGC=off it fills the limit by design
	Collections uint64
}

// Read returns the present Use.
func Read() Use {
	mu.Lock()
	defer mu.Unlock()
	if metrics.Read(sizes[:1]); sizes[0].Value.Uint64() == math.MaxInt64 {
		return Use{}
	}
	metrics.Read(sizes[1:])
	return Use{float64(sizes[0].Value.Uint64()), float64(sizes[1].Value.Uint64() + sizes[2].Value.Uint64()), sizes[3].Value.Uint64()}
}

// Tight reports whether the live heap and the stacks are near GOMEMLIMIT.
func Tight() bool {
	use := Read()
	return use.Live > tightShare*use.Limit
}

// Collecting reports whether a collection has begun and not ended.
//
// No metric says so. But the runtime books the pause that begins a collection at once,
// and the total time only at its end, so meanwhile the classes add up to more than the total.
func Collecting() bool {
	mu.Lock()
	defer mu.Unlock()
	metrics.Read(times[:])
	total, sum := times[0].Value.Float64(), 0.0
	for _, class := range times[1:] {
		sum += class.Value.Float64()
	}
	return sum > total*(1+1e-15) // beyond rounding
}
