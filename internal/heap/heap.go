// Package heap tells how much memory the program holds, and what the collector is doing.
// Its functions allocate nothing, once the runtime has set up its metrics.
package heap

import (
	"math"
	"runtime/metrics"
	"slices"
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
		{Name: "/memory/classes/heap/objects:bytes"},
	}
	times = [...]metrics.Sample{
		{Name: "/cpu/classes/total:cpu-seconds"},
		{Name: "/cpu/classes/gc/total:cpu-seconds"},
		{Name: "/cpu/classes/idle:cpu-seconds"},
		{Name: "/cpu/classes/scavenge/total:cpu-seconds"},
		{Name: "/cpu/classes/user:cpu-seconds"},
	}
)

// A Use is the memory in use. Without GOMEMLIMIT it is all zero.
type Use struct {
	Limit       float64 // GOMEMLIMIT, in bytes
	Live        float64 // heap and stacks, as of the last collection. Garbage is left out: with GOGC=off it fills the limit by design
	Collections uint64
	Heap        float64 // as of now, garbage included
}

// Read returns the present Use.
func Read() Use {
	mu.Lock()
	defer mu.Unlock()
	metrics.Read(sizes[:1])
	if sizes[0].Value.Uint64() == math.MaxInt64 {
		return Use{}
	}
	metrics.Read(sizes[1:])
	size := func(i int) float64 { return float64(sizes[i].Value.Uint64()) }
	return Use{Limit: size(0), Live: size(1) + size(2), Collections: sizes[3].Value.Uint64(), Heap: size(4)}
}

// Tight reports whether the live heap and the stacks are near GOMEMLIMIT.
func Tight() bool {
	use := Read()
	return use.Live > tightShare*use.Limit
}

// Collecting guesses whether a collection has begun and not ended. It is a hint, which may be wrong for good.
//
// No metric says so. But the runtime books the pause that begins a collection at once, and the total time only at
// its end, so meanwhile the classes add up to more than the total. Nothing promises that, and a test notices if it
// changes. Either constant answer only delays sizing: were it always true, tries that wait would still be found
// by the processors' idle time, and were it always false, too many that compute would soon be trimmed off.
func Collecting() bool {
	mu.Lock()
	defer mu.Unlock()
	metrics.Read(times[:])
	if slices.ContainsFunc(times[:], func(s metrics.Sample) bool { return s.Value.Kind() != metrics.KindFloat64 }) {
		return false // This Go has no such metric.
	}
	total, sum := times[0].Value.Float64(), 0.0
	for _, class := range times[1:] {
		sum += class.Value.Float64()
	}
	return sum > total*(1+1e-15) // beyond rounding
}
