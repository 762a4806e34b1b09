package gate

import (
	"sync/atomic"
	"time"

	"github.com/stride-go/stride/internal/sizing"
)

// A Holder waits for a place and then runs tries in it. Its methods are called
// with the gate locked, so they must not block or use that gate.
type Holder interface {
	// Granted says that the place is now held.
	Granted()
	// Backlog is the number of items that wait behind the request.
	Backlog() int
}

// A Place is a request for a place and, once granted, the place. It may be
// requested again after Release.
type Place struct {
	// These are set before first use.
	Gate   *Gate
	Holder Holder
	User   *User

	// These are set with each grant or renewal. Unless both are zero, the holder must make no try.
	Unsent error         // it must fail an item with this
	Later  time.Duration // it must release the place, and ask again after this

	turn  atomic.Uint64 // the number of tries that have ended; a Lease names one
	asked atomic.Bool   // someone may have tried to borrow since the last report

	Reserves bool // it makes no try, and only keeps the place for its User's next request
	Ahead    bool // it goes before the other requests of its class
	Hasty    bool // it is taken back unless it is granted at once, so no visitor may go ahead of it
	Single   bool // it is for one particular try, which no other place of User can run
	waiting  bool
	timed    bool // the rule has yet to hear how the try ended
	started  bool // nor has the retry policy
	slack    bool // the try spent much of its time waiting for something else

	ticket sizing.Ticket
	class  *class
	links  [2]link
	since  time.Duration // of the request
	loans

	resumes    *suspension // if not nil, the request is to undo that
	suspension *suspension // of this try, or nil
	placeless  bool        // it is the last of its chain, which is not counted
}

// Request asks for the place, which may be the one that from has a lease on.
// Holder.Granted is called once it is held, perhaps before Request returns.
func (p *Place) Request(from Lease) {
	g := p.Gate
	now := g.lock()
	p.from = from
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
	g.withdraw(now, p)
	return true
}

func (g *Gate) withdraw(now time.Duration, p *Place) {
	lender := p.asking
	g.dequeue(p, false)
	if g.line.waiting == 0 {
		g.delay.until = 0
	} else if lender != nil {
		g.lend(now, lender)
	}
}

// Release reports, and gives up the place.
func (p *Place) Release(r Report) {
	g := p.Gate
	now := g.lock()
	g.report(now, p, r)
	p.from = p.from.nearest() // Tries that outlive one another build no chain.
	g.vacate(now, p, g.endLease(now, p))
	g.unlock(now)
}

// Next reports, and keeps the place for another try unless it is needed
// elsewhere. It also returns the time since the last report.
func (p *Place) Next(r Report) (kept bool, took time.Duration) {
	g := p.Gate
	now := g.lock()
	took = now - p.ticket.Start
	g.report(now, p, r)
	has := g.endLease(now, p)
	kept = has && g.mayKeep(now, p)
	if kept {
		g.begin(now, p)
		g.watch.bursts = g.watch.bursts || r.Succeeded > 1
	} else {
		g.vacate(now, p, has)
	}
	g.unlock(now)
	return kept, took
}

// Restart begins the try of a Rated user, and leaves the time so far out of its latency.
// If it returns a wait, the try may not begin yet, and Restart must be called again.
func (p *Place) Restart() (wait time.Duration) {
	g := p.Gate
	now := g.lock()
	defer g.unlock(now)
	g.unstart(now, p) // It may have been begun before.
	a := g.downstream.Admit(now, &p.User.Caller)
	p.slack = p.slack || now-p.ticket.Start > noticeable
	p.Unsent = a.Unsent
	if a.At > now || a.Unsent != nil {
		return max(0, a.At-now)
	}
	g.untime(now, p)
	p.ticket, p.timed, p.started = g.rule.Start(now, g.running), true, true
	g.downstream.Start(now, &p.User.Caller)
	return 0
}

// Weigh tells the rule the size of the item whose try is about to run.
func (p *Place) Weigh(size int64) {
	p.Gate.mu.Lock()
	defer p.Gate.mu.Unlock()
	if p.timed {
		p.Gate.rule.Weigh(&p.ticket, size)
	}
}

// Untime keeps the place, but tells the rule that its try is no sample: it lasts
// as long as its user likes, whatever the load.
func (p *Place) Untime() {
	g := p.Gate
	now := g.lock()
	g.untime(now, p)
	g.unlock(now)
}

const (
	// noticeable is a wait that is more than the cost of asking.
	noticeable = 50 * time.Microsecond
	// catchUp is how far paced starts may bunch, to make up for a late timer.
	catchUp = 2 * time.Millisecond
)

func (g *Gate) begin(now time.Duration, p *Place) {
	if p.Unsent != nil || p.Later > 0 || p.Reserves {
		p.ticket = sizing.Ticket{Start: now}
		return
	}
	p.ticket, p.timed, p.slack = g.rule.Start(now, g.running), true, false
	p.started = !p.User.Rated
	if p.started {
		g.downstream.Start(now, &p.User.Caller)
	}
	if gap := g.rule.Gap(); gap > 0 {
		g.paced = max(min(g.paced, now), now-min(catchUp, 4*gap)) + gap
	}
}

func (g *Gate) untime(now time.Duration, p *Place) {
	if p.timed {
		p.timed = false
		g.rule.Finish(now, p.ticket, sizing.Result{Outcome: sizing.Void, Tries: 1, InFlight: g.running})
	}
}
