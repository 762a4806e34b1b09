package share

import (
	"math"
	"time"
)

const (
	// chunkTime is how long a chunk should take: about a hundred times the cost
	// of claiming and timing it.
	chunkTime = 6 * time.Microsecond
	// maxGrowth limits how far one measurement is trusted.
	maxGrowth = 64
	// settleTime passes before a prediction counts, so that the clock's own cost
	// or one cache miss cannot summon a helper.
	settleTime = 10 * time.Microsecond
	// WorthHelp is the least remaining work that repays waking a thread.
	WorthHelp = 100 * time.Microsecond

	// A chunk is at most half of what its span holds, and after settleTime a
	// quarter, so that a costly end is never claimed whole.
	earlyHalvings, lateHalvings = 1, 2

	// lookAhead keeps the helpers of a search, all together, within about this
	// fraction of the items already passed.
	lookAhead = 8
)

var epoch = time.Now()

// Now reads the monotonic clock alone, at half the cost of time.Now.
func Now() time.Duration { return time.Since(epoch) }

// A pace chooses the size of each chunk of a run from the time of the last.
type pace struct {
	size  int           // items in the next chunk
	items int           // items last timed
	took  time.Duration // and their time
}

// observe takes in that items took so long.
func (p *pace) observe(items int, took time.Duration) {
	took = max(took, 1) // A coarse or frozen clock gives zero.
	const step = 2      // Sizes move by this factor, and a smaller change in time is taken for noise.
	scale := 1.0 / step
	switch fit := float64(chunkTime) / float64(took); {
	case fit >= 1:
		scale = min(fit, maxGrowth)
	case p.items == 0 || p.items == items:
		scale = step // Slow items, or a slow call? A larger chunk will tell.
	case took > step*p.took && float64(took) > step*p.predictNanos(items):
		scale = fit // The items have become dearer.
	case p.largerWasCheaper(items, took):
		scale = step // The body has a cost per call.
	}
	const largest = math.MaxInt/2 + 1 // exact as a float
	size := int(min(float64(min(items, p.size))*scale, largest))
	*p = pace{size: max(size, 1), items: items, took: took}
}

// largerWasCheaper reports whether the larger of this chunk and the last took
// clearly less time for each item.
func (p *pace) largerWasCheaper(items int, took time.Duration) bool {
	const clearly = 0.9 // below 1, so that noise drifts towards small chunks
	if items > p.items {
		return float64(took) < clearly*p.predictNanos(items)
	}
	return p.predictNanos(items) < clearly*float64(took)
}

func (p *pace) predictNanos(items int) float64 {
	return float64(p.took) * float64(items) / float64(p.items)
}

// worthHelp reports whether items more would take long enough to repay a helper.
func (p *pace) worthHelp(items int) bool { return p.predictNanos(items) > float64(WorthHelp) }

// longestChunk limits the chunks of a job that lately took past. Its cost may
// lie in a few items anywhere, which a chunk sized on cheap ones would swallow.
func longestChunk(n int, past time.Duration, procs int) int {
	const mostPerProc = 128 // finds a costly hundredth, and bounds a body's cost per call
	if procs == 1 {
		return n
	}
	return max(1, n/int(min(past/(2*chunkTime)+1, time.Duration(mostPerProc*procs))))
}
