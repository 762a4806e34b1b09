package share

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/stride-go/stride/internal/catch"
)

// A job is one parallel loop. It goes through three states:
//
//   - Alone: the caller claims chunks from lead, and times them.
//   - Shared: helpers steal from the spans, each into one of its own.
//   - Joining: the caller has found every span empty, and waits for the helpers that
//     are working. Once there are none, no other may begin.
//
// Until it fails or a search ends it, each item that has not run is in exactly one
// span or one claimed chunk, whose owner is the caller or counts in working.
type job struct {
	lead span // the caller's

	// Fixed before another goroutine can see the job.
	n       int
	longest int // most items in a chunk
	style   Style

	// The caller's alone.
	watchdog *time.Timer // calls watch; nil until first needed
	armed    bool        // watchdog was set and has not been stopped
	shared   bool        // another goroutine may hold the job
	reusable bool        // made outside a synctest bubble

	failed  atomic.Bool   // a task panicked or exited: claim nothing more
	joining atomic.Bool   // the caller has no more items; set under mu
	procs   atomic.Int32  // GOMAXPROCS, or 0 until it is needed
	hired   atomic.Int32  // helpers started and not yet gone
	moves   atomic.Uint32 // splits so far; raised under the locks of both spans

	mu        sync.Mutex
	exited    bool              // a helper's task called runtime.Goexit
	working   atomic.Int32      // helpers that have begun and not finished; also read without mu
	dismissed int32             // helpers that had not begun at the join, and count as idle until they do
	spans     []*span           // the helpers'; only appended to
	joined    chan struct{}     // made by a caller that waits, closed by the last helper
	retry     *time.Timer       // the watchdog's next attempt
	waited    time.Duration     // by its attempts so far
	panic     *catch.PanicError // the first one
}

// work empties own, and refills it from other spans until they are empty too.
func (j *job) work(own *span, start time.Duration) {
	j.drain(own, start)
	for j.hired.Load() > 0 && j.steal(own) {
		j.drain(own, Now())
	}
}

// drain runs own's items from the front, a chunk at a time, and hires a helper
// whenever the rest looks long enough.
func (j *job) drain(own *span, start time.Duration) {
	p, last := pace{size: 1}, start
	halvings, untimed := earlyHalvings, 0
	for !j.failed.Load() {
		own.mu.Lock()
		lo, end := own.lo, own.hi
		if lo == end {
			own.mu.Unlock()
			return
		}
		hi := lo + min(p.size, j.longest, (end-lo-1)>>halvings+1)
		own.lo = hi
		if own.yield.Load() {
			own.yield.Store(false)
		}
		own.mu.Unlock()

		next := own.task.Run(lo, hi, &own.yield)
		untimed += next - lo
		switch {
		case next == Finished:
			own.set(0, 0)
			return
		case next < hi:
			// Thieves emptied the span during this one chunk, so it has met costly items.
			own.set(next, hi)
			hi, end, p.size = next, hi, 1
		case hi == end:
			return
		case untimed < min(p.size, j.longest) || untimed > end-hi:
			continue
		}
		t := Now()
		p.observe(untimed, t-last)
		last, untimed = t, 0
		if j.style == FewChunks && j.longest == j.n && j.hired.Load() == 0 && !p.worthHelp(end-hi) {
			p.size, halvings = j.n, 0
			continue
		}
		if t-start < settleTime {
			continue
		}
		halvings = lateHalvings
		if !p.worthHelp(end-hi) || !own.hasItems() { // A thief may have taken them meanwhile.
			continue
		}
		if j.processors() == 1 {
			p.size, halvings = j.n, 0
			continue
		}
		hired := j.hire()
		if hired {
			last = Now()
		}
		if own == &j.lead {
			j.shared = j.shared || hired
			if hired || p.took < watchdogDelay {
				j.disarm() // Help is coming, or this loop comes by often enough to ask again.
			}
		}
	}
}
