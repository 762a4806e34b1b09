package governor

import (
	"fmt"
	"math"
	"time"

	"github.com/stride-go/stride/cmd/stride/internal/machine"
)

const (
	// doubleEvery is the fastest that the ceiling rises, so that the jobs of one
	// step have been seen before the next step starts more.
	doubleEvery = 15 * time.Millisecond
	// shortestMemory is the least time over which sights are averaged.
	shortestMemory = 30 * time.Millisecond

	// unknownJob is the memory that a job is taken to need until one has ended.
	// It halves every second, since by then the jobs show what they hold.
	unknownJob = 512 << 20
	// forget is what each job that ends leaves of the memory of the largest one.
	forget = 0.98
	// usable is the part of the available memory that jobs may take.
	usable = 0.8
	// recentJobs is how many jobs the time that one takes is averaged over.
	recentJobs = 16
	// mostDoublings bounds one step of the ceiling, after a look that came late.
	mostDoublings = 4
)

// An estimate turns sights of the jobs into the most that may run at once. It reads no clock.
type estimate struct {
	cores, lo, hi int

	ceiling int
	exact   float64 // the ceiling before rounding, so that small steps add up
	reason  string

	at                 time.Duration // of the last sight
	computing, waiting float64       // averages: processors in use, and jobs that want none
	seen               bool          // a job has been
	ended              int
	lasts              float64 // seconds that a job took lately
	peak               float64 // bytes that the largest job held lately
}

// busy is how many jobs that only compute keep all processors in use: a few
// more than there are, to cover the gaps between jobs.
func (e *estimate) busy() int { return e.cores + max(2, e.cores/4) }

func (e *estimate) end(took time.Duration) {
	e.ended++
	e.lasts += (took.Seconds() - e.lasts) / float64(min(e.ended, recentJobs))
	e.peak *= forget
}

func (e *estimate) see(now time.Duration, s machine.Sight) {
	elapsed := now - e.at
	e.at = now
	byCPU, growth := float64(e.cores), max(e.exact, float64(e.cores))
	if s.Jobs > 0 {
		e.average(elapsed, s)
		growth *= math.Exp2(min(float64(elapsed)/float64(doubleEvery), mostDoublings))
	}
	if e.seen {
		// Time spent queueing for a processor counts as neither computing nor
		// waiting, so this ratio is the jobs' own, however many of them run.
		byCPU = float64(e.busy()) * (1 + e.waiting/max(e.computing, 1e-9))
	}

	e.peak = max(e.peak, float64(s.Largest))
	each := max(e.peak, 1)
	if e.ended == 0 {
		each = max(each, unknownJob*math.Exp2(-now.Seconds()))
	}
	byMemory := usable * float64(s.Free+s.Held) / each

	e.exact = max(min(byCPU, byMemory, growth, float64(e.hi)), float64(e.lo))
	e.ceiling = int(e.exact)
	switch {
	case growth < min(byCPU, byMemory), !e.seen && byCPU <= byMemory:
		e.reason = "seeing what the jobs need"
	case byMemory < byCPU:
		e.reason = fmt.Sprintf("jobs may need %.0f MiB each, and %d MiB are free", each/(1<<20), s.Free>>20)
	default:
		e.reason = fmt.Sprintf("jobs compute %.0f%% of the time, which fills the cores", 100*e.computing/(e.computing+e.waiting))
	}
}

// average looks back over two jobs' time, so that it covers all phases of a job.
func (e *estimate) average(elapsed time.Duration, s machine.Sight) {
	span := 2 * e.lasts
	if e.ended == 0 {
		span = e.at.Seconds() / 2
	}
	w := -math.Expm1(-elapsed.Seconds() / max(span, shortestMemory.Seconds()))
	e.computing += w * (float64(min(s.Runnable, e.cores)) - e.computing)
	e.waiting += w * (float64(s.Waiting) - e.waiting)
	e.seen = true
}
