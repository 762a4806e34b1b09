package par

import (
	"math/rand/v2"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/stride-go/stride/internal/catch"
)

// A task is the work on one run: a stretch of consecutive items, handed to it
// in order by one goroutine.
type task interface {
	// run does items [lo, hi) and returns hi, or finished if no later item is
	// needed. Once yield is set it may stop after any item, and return the next.
	// The tightest loops look after every second item, which pays for the look.
	run(lo, hi int, yield *atomic.Bool) int
	// fork returns the task for a run that starts at lo. Unless the job is
	// frontFirst, that run directly follows this one. Calls of fork on one task
	// are serial, but may overlap run.
	fork(lo int) task
}

const finished = -1

// never is the yield of a task that runs alone.
var never atomic.Bool

// A span holds the items of a run that nobody has claimed yet.
type span struct {
	mu     sync.Mutex
	lo, hi int  // under mu
	task   task // written by the owner under mu; read by the owner, or under mu
	// yield asks the owner to hand back the rest of its chunk. It is set under mu
	// while the span is empty, and cleared by the next claim.
	yield atomic.Bool
}

func (s *span) hasItems() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.lo < s.hi
}

// set is for the owner alone.
func (s *span) set(lo, hi int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.lo, s.hi = lo, hi
}

// A style says how a job's items are shared out.
type style uint8

const (
	balanced   style = iota // by measured time
	heavy                   // known to be worth helpers from the start
	fewChunks               // a chunk may be costly, so work known to be short is not cut finely
	frontFirst              // helpers stay near the front, because the end may not be needed
)

// A job is one parallel loop. DESIGN.md argues why it loses no range and no wake-up.
type job struct {
	lead span // the caller's

	// Fixed before another goroutine can see the job.
	n       int
	longest int // most items in a chunk
	style   style

	// The caller's alone.
	watchdog *time.Timer // calls watch; nil until first needed
	armed    bool        // watchdog was set and has not been stopped
	shared   bool        // another goroutine may hold the job
	reusable bool        // made outside a synctest bubble

	failed atomic.Bool   // a task panicked or exited: claim nothing more
	closed atomic.Bool   // the caller is joining; set under mu
	procs  atomic.Int32  // GOMAXPROCS, or 0 until it is needed
	hired  atomic.Int32  // helpers started and not yet gone
	moves  atomic.Uint32 // splits so far; raised under the locks of both spans

	mu        sync.Mutex
	exited    bool          // a helper's task called runtime.Goexit
	working   atomic.Int32  // helpers that have begun and not finished; also read without mu
	dismissed int32         // helpers that had not begun at the join, and count as idle until they do
	spans     []*span       // the helpers'; only appended to
	joined    chan struct{} // made by a caller that waits, closed by the last helper
	retry     *time.Timer   // the watchdog's next attempt
	waited    time.Duration // by its attempts so far
	panic     *PanicError   // the first one
}

// share runs t over [0, n) and returns when every run has ended. The site
// identifies the work in the history; a heavy job needs none.
func share(n int, t task, st style, at site) {
	if n <= 0 {
		return
	}
	if n == 1 || oneProcessor() {
		defer wrapPanic()
		t.run(0, n, &never)
		return
	}
	j, start := newJob(n, t, st)
	past := at.recall()
	if past > brief {
		j.longest = longestChunk(n, past, j.processors())
	} else if past == 0 && st == fewChunks {
		j.longest = 1
	}
	if (past > brief || st == heavy) && j.hire() {
		j.shared, start = true, now() // Waking a thread is not the work's time.
	} else {
		j.arm()
	}
	returned := false
	defer func() {
		if !returned {
			j.abort(recover(), false)
		}
		j.disarm()
		if j.shared || !returned {
			j.join()
		} else {
			j.recycle()
		}
		at.record(past, now()-start, st == fewChunks)
	}()
	j.work(&j.lead, start)
	returned = true
}

// work empties own, and refills it from other spans until they are empty too.
func (j *job) work(own *span, start time.Duration) {
	j.drain(own, start)
	for j.hired.Load() > 0 && j.steal(own) {
		j.drain(own, now())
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

		next := own.task.run(lo, hi, &own.yield)
		untimed += next - lo
		switch {
		case next == finished:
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
		t := now()
		p.observe(untimed, t-last)
		last, untimed = t, 0
		if j.style == fewChunks && j.longest == j.n && j.hired.Load() == 0 && !p.worthHelp(end-hi) {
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
			last = now()
		}
		if own == &j.lead {
			j.shared = j.shared || hired
			if hired || p.took < watchdogDelay {
				j.disarm() // Help is coming, or this loop comes by often enough to ask again.
			}
		}
	}
}

// steal moves items from another span to own, which is empty. It reports false
// only if there was no item left to claim, or the job has failed.
func (j *job) steal(own *span) bool {
	for !j.failed.Load() {
		moves := j.moves.Load()
		j.mu.Lock()
		spans := j.spans
		j.mu.Unlock()
		// Thieves start at different places, so that they do not queue at one span.
		count, first := len(spans)+1, 0
		if j.style != frontFirst {
			first = rand.IntN(count)
		}
		for i := range count {
			victim := &j.lead
			if k := (first + i) % count; k > 0 {
				victim = spans[k-1]
			}
			if j.split(victim, own) {
				return true
			}
		}
		if j.moves.Load() == moves { // Otherwise items may have moved to a span already passed.
			break
		}
	}
	return false
}

// split moves the upper half of v to own, or a piece of its front for a
// frontFirst job, and reports whether v had any items. If not, it asks for some.
func (j *job) split(v, own *span) bool {
	procs := j.processors()
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.lo == v.hi {
		v.yield.Store(true)
		return false
	}
	own.mu.Lock() // Always a span with items and then an empty one, so there is no cycle.
	defer own.mu.Unlock()
	half := (v.hi-v.lo-1)/2 + 1
	if j.style == frontFirst {
		own.lo, own.hi = v.lo, v.lo+min(half, v.lo/(lookAhead*procs)+1)
		v.lo = own.hi
	} else {
		own.lo, own.hi = v.hi-half, v.hi
		v.hi = own.lo
	}
	own.task = v.task.fork(own.lo)
	j.moves.Add(1)
	return true
}

// processors is GOMAXPROCS, read once and only by jobs that last.
func (j *job) processors() int {
	if j.procs.Load() == 0 {
		j.procs.CompareAndSwap(0, int32(readProcessors()))
	}
	return int(j.procs.Load())
}

// abort stops the job after a task has panicked with v or, if v is nil, called
// Goexit. The caller's own Goexit carries on by itself.
func (j *job) abort(v any, helper bool) {
	j.failed.Store(true)
	j.mu.Lock()
	defer j.mu.Unlock()
	if v == nil {
		j.exited = j.exited || helper
	} else if j.panic == nil {
		j.panic = catch.Wrap(v)
	}
}

// join waits for the helpers that have begun, then passes on a panic or Goexit.
func (j *job) join() {
	spin(func() bool { return j.working.Load() == 0 }) // The helpers are mostly in their last chunks.
	j.mu.Lock()
	j.closed.Store(true)
	if j.retry != nil {
		j.retry.Stop()
	}
	if late := j.hired.Load() - j.working.Load(); late > 0 {
		j.dismissed = late
		idle.Add(late)
	}
	if j.working.Load() > 0 {
		j.joined = make(chan struct{})
	}
	j.mu.Unlock()
	if j.joined != nil {
		idle.Add(1)
		<-j.joined
		idle.Add(-1)
	}
	if j.panic != nil {
		panic(j.panic)
	}
	if j.exited {
		runtime.Goexit()
	}
}
