package sizing

import (
	"math"
	"time"
)

const (
	// longestGap is the slowest pace. Slower downstreams must say when to come back.
	longestGap = 30 * time.Second
	// margin is how far under the accepted rate a pace begins, in logarithms.
	margin = 0.06
	// A pace passes that rate, and risks a refusal, after cycleTries starts or cycleTime.
	cycleTries, cycleTime = 64, 10 * time.Second
	// A rate is well founded once it rests on so many tries.
	foundedTries = 16
	// After fewestAtPace starts with no refusal, the next pace is at least atPace times the last.
	fewestAtPace, atPace = 4, 0.85
	// A silence is longer than so many tries take, one after another.
	silentTries = 4
)

// A pace spaces the starts. It answers a cap on tries a second, which no number of places
// fits: even one may be too many, and an allowance for bursts hides the excess for a while.
//
// At each refusal that allowance is spent. So what was accepted between refusals is
// exactly what the downstream keeps up with. The pace begins a little under that rate and
// passes it, ever more quickly, until it is refused again or binds no more.
//
// That holds only while tries keep coming. After a silence that no refusal caused, as when
// the downstream froze or the items ran out, the count begins again.
type pace struct {
	gap time.Duration // 0: none

	older, newer window  // each runs from a refusal until now
	rate, proof  float64 // accepted tries a second as of the last refusal, and how many showed that

	seen, lag time.Duration // when the last refusal came, and what it took; 0: none
	last      time.Duration // the last refusal that set the pace
	starts    float64       // since then

	due     time.Duration // it is a silence if nothing starts or is refused by then; 0 after a refusal
	resumed time.Duration // when the last silence ended
}

type window struct {
	began            time.Duration
	starts, refusals float64
}

// progress is about 1 when the next refusal is due. Little evidence is soon outgrown.
func (p *pace) progress(now time.Duration) float64 {
	since := (now - p.last).Seconds()
	return min(max(p.starts/(min(p.proof, p.cycle())+0.5), since/p.period()), since/p.lag.Seconds())
}

// period is cycleTime in seconds, or enough for a few starts at a slow pace.
func (p *pace) period() float64 {
	return max(cycleTime.Seconds(), min(p.proof, 16)/max(p.rate, 1/longestGap.Seconds()))
}

// cycle is longer where many tries leave before a refusal comes back.
func (p *pace) cycle() float64 { return cycleTries + 8*min(p.rate*p.lag.Seconds(), 256) }

func (p *pace) start(now, usual time.Duration) {
	p.endSilence(now)
	if p.add(1); p.gap > 0 {
		p.set(now)
	}
	if p.due = now + silentTries*(p.gap+usual); p.counting(now) {
		p.due = max(p.due, now+(now-p.older.began)) // A shorter one at most halves the rate.
	}
}

func (p *pace) endSilence(now time.Duration) {
	if p.due > 0 && now > p.due {
		p.resumed = now
	}
	p.due = 0
}

// counting reports whether the windows still tell what the downstream keeps up with.
func (p *pace) counting(now time.Duration) bool {
	return p.lag > 0 && p.seen >= p.resumed && (now-p.seen).Seconds() <= 3*p.period()
}

func (p *pace) add(starts float64) {
	p.older.starts, p.newer.starts, p.starts = p.older.starts+starts, p.newer.starts+starts, p.starts+starts
}

func (p *pace) set(now time.Duration) {
	x := p.progress(now)
	if p.gap = 0; x < 10 {
		gap := math.Exp(margin-min(2*margin*x*x*x*x, 0.7*x)) / p.rate
		p.gap = max(1, time.Duration(min(gap, longestGap.Seconds())*float64(time.Second)))
	}
}

// count files a refusal, whatever its cause.
func (p *pace) count(now time.Duration, t Ticket) {
	p.endSilence(now)
	for _, w := range [...]*window{&p.older, &p.newer} {
		if !p.counting(now) {
			*w = window{began: now}
		} else if t.Start >= w.began {
			w.refusals++
		}
	}
	p.seen, p.lag = now, max(now-t.Start, 1)
	if n := p.newer; n.starts >= p.cycle() || n.refusals >= 4 && now-n.began > 4*p.lag {
		p.older, p.newer = n, window{began: now}
	}
}

// slack reports whether the pace is absent, or long past the rate that it came from.
func (p *pace) slack(now time.Duration) bool { return p.gap == 0 || p.progress(now) > 2 }

// loosen skips the slow part of the cycle.
func (p *pace) loosen() { p.starts = 1.5 * min(p.proof, p.cycle()) }

// slow sets the pace by the last refusal, and returns by how much that lowered a well founded rate, in logarithms.
func (p *pace) slow(now time.Duration) (fall float64) {
	before, founded := p.rate, p.gap > 0 && p.proof > foundedTries
	sinceLast := p.starts
	p.last, p.starts, p.proof = now, 0, max(0, p.older.starts-p.older.refusals)
	p.rate = (p.proof + 0.5) / (now - p.older.began + p.lag).Seconds()
	if p.gap > 0 && sinceLast >= fewestAtPace {
		// Where no burst is allowed, time that went unused is lost, and the mean rate understates the cap.
		p.rate = max(p.rate, atPace/p.gap.Seconds())
	}
	p.set(now)
	if !founded || p.proof < p.older.refusals {
		return 0
	}
	return min(math.Log(before/p.rate), 2*margin)
}
