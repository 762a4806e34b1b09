package share

import (
	"sync"
	"time"
)

// idleJobs holds jobs that no other goroutine ever saw, for their timers:
// making one is a third of the cost of a short call.
var idleJobs sync.Pool

// newJob returns a job with all n items in the caller's span, and the time.
func newJob(n int, t Task, st Style) (*job, time.Duration) {
	// A timer must not pass into or out of a testing/synctest bubble, where the
	// clock has no monotonic reading for Round to strip.
	start := time.Now()
	reusable := start != start.Round(0)
	var j *job
	if reusable {
		j, _ = idleJobs.Get().(*job)
	}
	if j == nil {
		j = &job{reusable: reusable}
		readProcessors() // so that a program with only short calls learns of a single processor
	}
	j.lead.lo, j.lead.hi, j.lead.task = 0, n, t
	j.n, j.longest, j.style = n, n, st
	return j, start.Sub(epoch)
}

// recycle takes the place of join for a job that was not shared and did not fail.
func (j *job) recycle() {
	if !j.reusable {
		return
	}
	j.lead.task = nil
	if j.procs.Load() != 0 {
		j.procs.Store(0)
	}
	idleJobs.Put(j)
}
