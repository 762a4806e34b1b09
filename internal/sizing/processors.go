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
	Collecting bool          // a garbage collection is under way, for which goroutines may be waiting
	CPU        time.Duration // processor time used so far

	// As of the last collection. MemoryLimit is 0 without GOMEMLIMIT.
	Collections       uint64
	Live, MemoryLimit float64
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
)

// processors bounds the limit to about one try for each processor, until tries are
// seen to wait, and again once they are seen not to.
//
// The scheduler counts busy goroutines, but not whose they are. So now and then the bound
// is lifted above that count for one watch. If the busy ones are the tries, the count follows.
type processors struct {
	count   int
	waiting bool // tries wait, so there is no bound
	full    uint // watches in a row in which they computed

	misled uint // doubles the proof; it grows each time that verdict falls at its first test

	lifted  int // places added for this watch
	others  int // the surplus of the watch before
	stalled int // places added because nothing finished

	seen  time.Duration // the last sight
	watch watch
}

// A watch is the sights that lead to one verdict.
type watch struct {
	began, cpu time.Duration
	// Sights in all, those in which tries surely waited, and those in which they may have.
	sights, waiting, absent int
	surplus                 int // the fewest busy goroutines beyond the number of tries
}

func (p *processors) bound() int {
	if p.waiting {
		return unbounded
	}
	return p.count + max(p.lifted, p.stalled)
}

// release lifts the bound, since tries have been seen to wait.
func (p *processors) release() {
	misled := uint(0)
	if p.full > 0 && p.full <= 2 {
		misled = min(p.misled+2, 16)
	}
	*p = processors{count: p.count, waiting: true, misled: misled}
}

func (p *processors) allow(limit int) {
	if !p.waiting {
		p.stalled = max(p.stalled, limit-p.count)
	}
}

func (p *processors) due(now time.Duration) bool { return now-p.seen >= sightEvery }

// see returns the limit that is worth trying if it has just found that tries wait, and else 0.
func (p *processors) see(now time.Duration, s Sight, inFlight int, atLimit bool, usual time.Duration) (worth int) {
	w := &p.watch
	p.count, p.seen = s.Procs, now
	if surplus := s.Busy - inFlight; !atLimit || p.waiting && !s.Collecting && (surplus < 0 || surplus > s.Procs) {
		*w = watch{}
		return 0
	}
	if w.add(now, s, inFlight); w.sights < fewestSights || now-w.began < shortestWatch || p.waiting && w.sights < proof<<p.misled {
		return 0
	}
	last, use := *w, float64(s.CPU-w.cpu)/float64(now-w.began)/float64(s.Procs)
	*w = watch{}
	switch {
	case p.waiting && use < fullUse:
		return 0
	case use < idleUse, use < fullUse && 2*last.absent > last.sights:
		return int(min(Wave, 2*float64(inFlight)/use))
	case p.lifted > 0 && last.waiting == last.sights, p.lifted > 2 && 2*(p.others-last.surplus) > p.lifted && last.absent == 0:
		return Wave
	}
	p.waiting, p.lifted, p.others = false, 0, max(0, min(last.surplus, Wave*Wave))
	if p.full++; (bits.OnesCount(p.full) == 1 || p.full%256 == 0) && (usual == 0 || usual > shortestWait) {
		p.lifted = min(p.others+1, Wave)
	}
	return 0
}

func (w *watch) add(now time.Duration, s Sight, tries int) {
	if w.sights++; w.sights == 1 {
		w.began, w.cpu, w.surplus = now, s.CPU, unbounded
	}
	w.surplus = min(w.surplus, s.Busy-tries)
	if s.Busy < tries {
		w.absent++
	}
	if s.Waiting(tries) {
		w.waiting++
	}
}

func (p *processors) reason() string {
	if p.full > 0 {
		return "the tasks keep the processors busy, so about one runs on each"
	}
	return "one task for each processor, until tasks are seen to wait"
}
