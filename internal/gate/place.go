package gate

import (
	"sync/atomic"
	"time"

	"github.com/stride-go/stride/internal/sizing"
)

// A Holder waits for a place and then runs tries in it. Its methods are called
// with the gate locked, so they must not block or use the gate.
type Holder interface {
	// Granted says that the place is now held.
	Granted()
	// Backlog is the number of items that wait behind the request.
	Backlog() int
}

// A Place is a request for a place and, once granted, the place. It may be
// requested again after Release. The exported fields are set before first use.
type Place struct {
	Gate       *Gate
	Holder     Holder
	From       Lease  // the running try whose place may be borrowed, if any
	BorrowOnly bool   // take no other place than that one
	Meter      *Meter // if not nil, counts this place's tries too

	turn  atomic.Uint64 // the number of tries that have ended; a Lease names one
	asked atomic.Bool   // someone may have tried to borrow since the last report

	prev, next *Place // in the gate's line
	waiting    bool
	ticket     sizing.Ticket
	timed      bool // the rule has yet to hear how ticket ended
	slack      bool // the try spent much of its time waiting for something else
	loans
}

// A Report says how the tries since the last report ended.
type Report struct {
	Succeeded  int           // tries that succeeded
	Failed     bool          // a last one failed
	Overloaded bool          // a last one was refused
	Pause      time.Duration // and the downstream asked for this pause
	Again      bool          // and its item had been refused before
	TimedOut   bool          // a last one was ended by its caller's deadline
}

// Request asks for the place. Holder.Granted is called once it is held, perhaps
// before Request returns.
func (p *Place) Request() {
	g := p.Gate
	now := g.lock()
	g.enqueue(now, p)
	g.unlock(now)
}

// Withdraw takes back a request, and reports whether it was still waiting.
func (p *Place) Withdraw() bool {
	g := p.Gate
	now := g.lock()
	defer g.unlock(now)
	if !p.waiting {
		return false
	}
	g.dequeue(p)
	return true
}

// Release reports, and gives up the place.
func (p *Place) Release(r Report) {
	g := p.Gate
	now := g.lock()
	if g.report(now, p, r) {
		g.vacate(now, p)
	}
	g.unlock(now)
}

// Next reports, and keeps the place for another try unless it is needed
// elsewhere. A request from mate does not count as such a need. Next also
// returns the time since the last report.
func (p *Place) Next(r Report, mate func(Holder) bool) (kept bool, took time.Duration) {
	g := p.Gate
	now := g.lock()
	took = now - p.ticket.Start
	if g.report(now, p, r) {
		if kept = g.mayKeep(now, p, mate); kept {
			g.begin(now, p)
			g.watch.long = g.watch.long || r.Succeeded > 1
		} else {
			g.vacate(now, p)
		}
	}
	g.unlock(now)
	return kept, took
}

// Restart leaves the time so far out of the try's latency. It returns how long
// the gate remains paused, if it is.
func (p *Place) Restart() time.Duration {
	g := p.Gate
	now := g.lock()
	defer g.unlock(now)
	p.slack = p.slack || now-p.ticket.Start > noticeable
	g.void(now, p)
	p.ticket, p.timed = g.rule.Restart(now, g.running), true
	return g.paused - now
}

const (
	// noticeable is a wait that is more than the cost of asking.
	noticeable = 50 * time.Microsecond
	// catchUp is how far paced starts may bunch, to make up for a late timer.
	catchUp = 2 * time.Millisecond
)

func (g *Gate) mayKeep(now time.Duration, p *Place, mate func(Holder) bool) bool {
	if now < g.opensAt() {
		return false
	}
	if p.lender != nil {
		askers := p.lender.askers
		return len(askers) == 0 || len(askers) == 1 && mate(askers[0].Holder)
	}
	first := g.line.first
	return g.running <= g.rule.Limit() && (first == nil || first.next == nil && mate(first.Holder))
}

// grant gives a waiting request lender's place, or a free one.
func (g *Gate) grant(now time.Duration, p, lender *Place) {
	g.dequeue(p)
	if lender == nil {
		g.running++
	} else {
		g.void(now, lender)
		p.lender, lender.borrower = lender, p
	}
	g.begin(now, p)
	p.Holder.Granted()
}

func (g *Gate) enqueue(now time.Duration, p *Place) {
	g.line.add(p)
	p.waiting = true
	g.ask(now, p)
	g.dispatch(now)
	if p.waiting && g.running >= g.rule.Limit() {
		g.crowded = now + 1
	}
}

func (g *Gate) dequeue(p *Place) {
	g.line.remove(p)
	p.waiting = false
	p.stopAsking()
}

func (g *Gate) begin(now time.Duration, p *Place) {
	p.ticket, p.timed, p.slack = g.rule.Start(now, g.running), true, false
	if gap := g.rule.Gap(); gap > 0 {
		g.paced = max(g.paced, now-min(catchUp, 4*gap)) + gap
	}
}

// void tells the rule that p's try is no sample.
func (g *Gate) void(now time.Duration, p *Place) {
	if p.timed {
		p.timed = false
		g.rule.Finish(now, p.ticket, sizing.Result{Outcome: sizing.Void, Tries: 1, InFlight: g.running})
	}
}

// report ends p's try, and reports whether p still has a place.
func (g *Gate) report(now time.Duration, p *Place, r Report) bool {
	g.meter.add(now, p.ticket.Start, r)
	if p.Meter != nil {
		p.Meter.add(now, p.ticket.Start, r)
	}
	res := sizing.Result{Tries: 1, InFlight: g.running, Again: r.Again, Pause: r.Pause}
	switch {
	case r.Overloaded:
		res.Outcome = sizing.Refusal
		if !p.timed { // A refusal counts even from a try that lent its place.
			p.ticket, p.timed = sizing.Ticket{Start: p.ticket.Start}, true
		}
	case r.Succeeded > 0:
		res.Outcome, res.Tries = sizing.Success, r.Succeeded
	case r.Failed:
		res.Outcome = sizing.Failure
	case r.TimedOut:
		res.Outcome = sizing.Timeout
	}
	if p.timed {
		g.see(now, 0)
		if !g.rule.Fixed() && g.pressed() {
			g.crowded = now + 1
		}
		// Tries often end in waves, faster than a source can follow, so it is
		// enough that an item waited at some time during this one.
		res.Pressed = !p.slack && g.crowded > p.ticket.Start
		g.rule.Finish(now, p.ticket, res)
	}
	p.timed = false
	if r.Pause > 0 {
		g.paused = max(g.paused, now+r.Pause)
		g.bell.Add(1)
	}
	return g.endLoans(now, p)
}

// vacate returns p's place to its lender or to the gate.
func (g *Gate) vacate(now time.Duration, p *Place) {
	lender := p.lender
	if lender == nil {
		g.running--
		return
	}
	p.lender, lender.borrower = nil, nil
	g.lend(now, lender)
}
