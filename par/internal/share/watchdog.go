package share

import (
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
	if !j.joining.Load() && j.hired.Load() < j.mostHelpers() && j.lead.hasItems() {
		delay := max(watchdogDelay, j.waited/retryFraction)
		j.retry, j.waited = time.AfterFunc(delay, j.watch), j.waited+delay
	}
}
