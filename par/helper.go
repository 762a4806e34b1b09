package par

import (
	"runtime"
	"sync/atomic"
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

// single is set if GOMAXPROCS was 1 when it was last read.
var single atomic.Bool

// oneProcessor reports whether GOMAXPROCS is known to be 1. It asks only if that
// is likely, since asking takes a lock that many processors would fight over.
func oneProcessor() bool { return single.Load() && readProcessors() == 1 }

func readProcessors() int {
	procs := runtime.GOMAXPROCS(0)
	if single.Load() != (procs == 1) {
		single.Store(procs == 1)
	}
	return procs
}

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
	return int32(min(j.processors(), j.n) - oneIf(!j.closed.Load()))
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

// hire starts a helper if the budget allows, and reports whether it did.
func (j *job) hire() bool {
	if j.hired.Load() >= j.mostHelpers() || !j.reserve() {
		return false
	}
	go j.help()
	// The scheduler keeps the newest goroutine for this processor, and an idle
	// one sleeps before it takes that. An empty goroutine fills the slot instead.
	go func() {}()
	hires.Add(1)
	return true
}

// help is the life of a reserved helper.
func (j *job) help() {
	// Padded, so that no two helpers' spans share a cache line.
	own := &new(struct {
		span
		_ [80]byte
	}).span
	if !j.enter(own) {
		linger(j.release())
		return
	}
	returned := false
	defer func() {
		if !returned {
			j.abort(recover(), true)
		}
		seen := j.release()
		if wokeCaller := j.leave(); !wokeCaller { // The caller would wait for this processor.
			linger(seen)
		}
	}()
	if j.steal(own) {
		// Each helper starts two more, so a crew gathers in logarithmic time.
		j.hire()
		j.hire()
		j.work(own, now())
	}
	returned = true
}

// release gives up a helper's reservation. It returns hires as it was before.
func (j *job) release() uint32 {
	seen := hires.Load()
	j.hired.Add(-1)
	helpers.Add(-1)
	return seen
}

// enter makes the caller wait for this helper, unless it is too late.
func (j *job) enter(own *span) bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.dismissed > 0 {
		j.dismissed--
		idle.Add(-1)
	}
	if j.closed.Load() && j.working.Load() == 0 {
		return false
	}
	j.working.Add(1)
	j.spans = append(j.spans, own)
	return true
}

func (j *job) leave() (wokeCaller bool) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.working.Add(-1) > 0 || j.joined == nil {
		return false
	}
	close(j.joined)
	return true
}
