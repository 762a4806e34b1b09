package sizing

import (
	"math/bits"
	"time"
)

// A Sight is the state of the process at one moment.
type Sight struct {
	Procs      int           // GOMAXPROCS
	Busy       int           // goroutines that have a processor or wait for one, less any that only look
	Outside    int           // goroutines in C or in a system call, which may compute or wait
	Collecting bool          // a garbage collection seems to be under way, for which goroutines may be waiting
	CPU        time.Duration // processor time used so far

	// These are 0 without GOMEMLIMIT. Live is as of the last collection, and Heap is now, with the garbage.
	Collections             uint64
	Live, Heap, MemoryLimit float64
}

// Waiting reports whether some of so many tries surely wait for something other than a processor.
func (s Sight) Waiting(tries int) bool { return !s.Collecting && s.Busy+s.Outside < tries }

const (
	// sightEvery keeps the cost of sights, some microseconds each, near a thousandth.
	sightEvery = 3 * time.Millisecond
	// A verdict rests on so many sights, and on a time in which the system's count
	// of processor time has ticked at least once.
	fewestSights, shortestWatch = 4, 20 * time.Millisecond
	// proof is the sights in a row that must show tries computing, once they were seen to
	// wait. That verdict throws away what latency has shown.
	proof = 32
	// Above the share fullUse of their time the processors count as full, and below idleUse as idle.
	idleUse, fullUse = 0.25, 0.8
	// shortestWait is less than it takes to put a goroutine to sleep and wake it on a busy host.
	shortestWait = 50 * time.Microsecond
	// liftEvery is the most watches, about five seconds' worth, between two lifts.
	liftEvery = 256
)

// processors bounds the limit to about one try for each processor, until tries are seen to wait, and again once
// they are seen not to. In between, it only trims off the tries that stand in line for a processor.
//
// The scheduler counts busy goroutines, but not whose they are. So the bound is changed for one watch: lifted now
// and then while tries seem to compute, or trimmed. If the busy ones are the tries, their count follows.
type processors struct {
	count   int
	waiting bool // tries wait
	full    uint // watches in a row in which they computed
	calm    int  // sights in a row in which they may have, since they waited

	lifted  int // places added for this watch
	stalled int // places added because nothing finished
	trimmed int // the bound while tries wait; 0: none
	others  int // busy goroutines that were found not to be tries
	before  int // the busy ones before a trim that has yet to be judged
	cut     int // and the places that it took

	seen  time.Duration // the last sight
	watch watch
}

// A watch is the sights that lead to one verdict.
type watch struct {
	began, cpu time.Duration
	// Sights in all, those in which tries surely waited, and those in which they may have.
	sights, waiting, absent int
	surplus                 int // the fewest busy goroutines beyond the number of tries
	busy                    int // their sum over the sights
	ended                   int // tries
}

func (p *processors) bound() int {
	switch {
	case !p.waiting:
		return p.count + max(p.lifted, p.stalled)
	case p.trimmed > 0:
		return p.trimmed
	}
	return unbounded
}

// release lifts the bound, since tries have been seen to wait.
func (p *processors) release() { *p = processors{count: p.count, waiting: true, others: p.others} }

func (p *processors) allow(limit int) {
	if !p.waiting {
		p.stalled = max(p.stalled, limit-p.count)
	}
}

// see returns the limit that is worth trying if it has just found that tries wait, and else 0.
func (p *processors) see(now time.Duration, s Sight, inFlight, limit int, usual time.Duration) (worth int) {
	w, surplus := &p.watch, s.Busy-inFlight
	p.count, p.seen, p.calm = s.Procs, now, p.calm+1
	if !s.Collecting && (surplus < 0 || surplus > s.Procs) {
		p.calm = 0
	}
	if busy := s.Busy + s.Outside - p.others; p.trimmed > 0 && !s.Collecting && busy <= p.count {
		p.trimmed, p.cut = p.trimmed+p.trimmed/4+1, 0 // No try is in line for a processor.
		if busy <= 0 || p.trimmed > 2*limit {
			p.trimmed = 0
		}
	}
	if inFlight < limit || p.cut > 0 && inFlight > limit {
		*w = watch{}
		return 0
	}
	w.add(now, s, inFlight)
	if w.sights < fewestSights || now-w.began < shortestWatch {
		return 0
	}
	last, use := *w, float64(s.CPU-w.cpu)/float64(now-w.began)/float64(s.Procs)
	*w = watch{}
	switch {
	case p.waiting && use < idleUse:
		return 0 // The goroutines in line are held up by other processes, and fewer tries would not shorten it.
	case p.waiting && (use < fullUse || p.calm < proof):
		p.trim(inFlight, last)
		return 0
	case use < idleUse && last.absent > 0, use < fullUse && 2*last.absent > last.sights:
		// A low use alone would not do: the process may be given only a fraction of a core.
		return int(min(Wave, 2*float64(inFlight)/use))
	case p.lifted > 0 && last.waiting == last.sights, p.lifted > 2 && 2*(p.others-last.surplus) > p.lifted && last.absent == 0:
		return Wave
	}
	p.waiting, p.lifted, p.trimmed, p.cut, p.others = false, 0, 0, 0, max(0, last.surplus)
	p.full++
	if (bits.OnesCount(p.full) == 1 || p.full%liftEvery == 0) && (usual == 0 || usual > shortestWait) {
		p.lifted = min(p.others+1, Wave)
	}
	return 0
}

// trim cuts the bound if a good part of the load has stood in line for a processor all through w.
func (p *processors) trim(load int, w watch) {
	busy := w.busy / w.sights
	if p.cut > 0 && 2*(p.before-busy) < p.cut {
		p.trimmed, p.others = 0, busy
	}
	p.cut, p.others = 0, max(min(p.others, busy), w.surplus)
	// Twice as many busy tries as processors leave none idle. Tries that wake
	// together also stand in line, but they have all ended by the next sight.
	spare := busy - p.others - 2*p.count
	if 3*spare >= load && spare > 2*w.ended/(w.sights-1) {
		p.trimmed = max(load-spare, load/3, 2*p.count)
		p.before, p.cut = busy, load-p.trimmed
	}
}

func (w *watch) add(now time.Duration, s Sight, tries int) {
	if w.sights == 0 {
		*w = watch{began: now, cpu: s.CPU, surplus: unbounded}
	}
	w.sights++
	w.busy += s.Busy
	w.surplus = min(w.surplus, s.Busy-tries)
	if s.Busy < tries {
		w.absent++
	}
	if s.Waiting(tries) {
		w.waiting++
	}
}

func (p *processors) reason() string {
	switch {
	case p.waiting:
		return "the tasks keep the processors busy, so more at once would only wait for one"
	case p.full > 0:
		return "the tasks keep the processors busy, so about one runs on each"
	}
	return "one task for each processor, until tasks are seen to wait"
}
