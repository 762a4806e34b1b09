package par

import (
	"sync"
	"time"
)

const (
	// watchdogDelay is how long a caller may be stuck in a chunk before help is
	// sent. On Linux an idle runtime sleeps in whole milliseconds, so a shorter
	// delay would come no sooner.
	watchdogDelay = 500 * time.Microsecond
	// retryFraction spaces the attempts of a watchdog that finds every processor
	// taken: it waits for this fraction of its wait so far, which bounds both the
	// time lost and the number of attempts.
	retryFraction = 16
)

// idleJobs holds jobs that no other goroutine ever saw, for their timers:
// making one is a third of the cost of a short call.
var idleJobs sync.Pool

// newJob returns a job with all n items in the caller's span, and the time.
func newJob(n int, t task, st style) (*job, time.Duration) {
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

// arm sets the watchdog, which sends help if the caller is stuck in a slow chunk.
func (j *job) arm() {
	j.armed = true
	if j.watchdog == nil {
		j.watchdog = time.AfterFunc(watchdogDelay, j.watch)
	} else {
		j.watchdog.Reset(watchdogDelay)
	}
}

func (j *job) disarm() {
	if j.armed && !j.watchdog.Stop() {
		j.shared = true
	}
	j.armed = false
}

// watch runs on the watchdog's goroutine, and turns it into a helper.
func (j *job) watch() {
	if j.reserve() {
		j.help()
		return
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	if !j.closed.Load() && j.hired.Load() < j.mostHelpers() && j.lead.hasItems() {
		delay := max(watchdogDelay, j.waited/retryFraction)
		j.retry, j.waited = time.AfterFunc(delay, j.watch), j.waited+delay
	}
}
