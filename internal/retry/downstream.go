package retry

import (
	"cmp"
	"time"
)

const (
	// closingRounds is how many rounds of refusals close a downstream. A round is
	// a refusal of a try that started after the last round came back.
	closingRounds = 3
	// tooLongInARow is how many tries may ask for too long a pause before callers give up.
	tooLongInARow = 8
	// forgetAfter is how long refusals are remembered while nobody wants to send.
	forgetAfter = time.Minute
	// longestProbePause bounds how late the end of an outage is noticed.
	longestProbePause = 15 * time.Second
)

// A Downstream is what is known about the other side of a limiter. The zero value is open.
//
// It closes when everything is refused. From then on each start costs a credit, of
// which there is one after each of a series of growing pauses: that try is the probe.
// A try that is taken earns two. So a downstream that opens again gets twice as many
// in each step, and one that takes only a few does not cost every waiting item a try.
type Downstream struct {
	successes   uint64
	lastSuccess time.Duration
	interval    time.Duration // between successes, lately
	misled      bool          // one item was refused to its last try, and the next succeeded at once
	scarce      bool          // the last success followed a refusal
	latency     time.Duration // of a success, lately
	margin      int           // first tries that started and were not refused, less those that were
	hope        hope

	// The refusals since the last success.
	probes    int           // their rounds
	items     int           // those of them that were first tries
	exhausted bool          // an item has had all its tries
	since     time.Duration // when the first was sent
	refused   time.Duration // when the last came back
	refusal   error         // its error
	lag       time.Duration // what a refusal takes, lately
	tooLong   int           // how many in a row asked for too long a pause
	wanted    time.Duration // until when somebody is known to want to send

	// The refusals since a try was last taken.
	rounds      int
	began       time.Duration // when the first came back
	lastRound   time.Duration
	roundMargin int

	paused time.Duration // no try starts before this, as the downstream asked
	asked  time.Duration // it asked for a pause until then, which may have been too long

	rationed    bool // starts cost credit
	unconfirmed bool // but no probe has been refused yet
	credit      int
	unproven    int // tries that started since provenAt, and still run
	provenAt    time.Duration
	lastStart   time.Duration
	contested   bool // a probe was on its way as the last success left room
}

// Closed reports whether everything is being refused.
func (d *Downstream) Closed() bool { return d.rounds >= closingRounds }

// Away reports whether everything has been refused for so long that the load is not the cause.
func (d *Downstream) Away() bool {
	return d.Closed() && d.refused-d.began > max(2*time.Second, 4*d.interval, 4*d.lag)
}

// Refusing reports whether a try has been refused since one was last taken.
func (d *Downstream) Refusing() bool { return d.rounds > 0 }

// PausedFor is what is left of the pause that the downstream asked for.
func (d *Downstream) PausedFor(now time.Duration) time.Duration { return max(0, d.paused-now) }

// WaitsUntil is the end of the last pause that has been imposed on any try.
func (d *Downstream) WaitsUntil() time.Duration { return max(d.paused, d.wanted) }

// Calm reports whether every try may start at once.
func (d *Downstream) Calm(now time.Duration) bool {
	return !d.rationed && d.rounds == 0 && now >= d.asked
}

// proof is how long a try must run to count as taken: well past the time of a refusal.
func (d *Downstream) proof() time.Duration { return 4*d.lag + firstPause }

// Due is when a probe that is running will count as taken, or Never.
func (d *Downstream) Due() time.Duration {
	if d.unproven > 0 && d.rationed {
		return d.lastStart + d.proof()
	}
	return Never
}

// Advance takes in what the passing of time shows. limit is the number of places.
func (d *Downstream) Advance(now time.Duration, limit int) {
	if now >= d.Due() {
		if d.unconfirmed && d.unproven > 1 {
			d.rationed = false // It was never closed.
		}
		d.credit, d.rounds, d.unconfirmed = d.credit+2*d.unproven, 0, false
		d.unproven, d.provenAt = 0, now
	}
	if (d.probes > 0 || d.rationed) && now-max(d.WaitsUntil(), d.refused) >= forgetAfter {
		d.probes, d.rounds, d.tooLong, d.asked, d.rationed = 0, 0, 0, 0, false
	}
	if d.rounds == 0 && d.credit >= limit {
		d.rationed = false
	}
}

// Start records that a try of c begins.
func (d *Downstream) Start(now time.Duration, c *Caller) {
	d.margin++
	if c.running++; d.rounds > 0 || d.rationed {
		d.unproven, d.credit = d.unproven+1, max(0, d.credit-1)
		d.lastStart, d.wanted = now, max(d.wanted, now)
	}
}

// End records the end of a try that began at start, or of a run of successes.
// A refusal is recorded by Judge.
func (d *Downstream) End(now, start time.Duration, c *Caller, o Outcome, successes int) {
	if d.margin += successes; o != Failed && o != Transient {
		d.margin--
	}
	if c.running--; successes > 0 {
		d.succeeded(now, start, successes)
	}
	if d.rounds == 0 && !d.rationed {
		return
	}
	unproven := start >= d.provenAt && d.unproven > 0
	if unproven {
		d.unproven--
	}
	switch {
	case o == Refused:
	case o <= Expired && successes == 0:
		if unproven {
			d.credit++ // It showed nothing, so another may go in its stead.
		}
	case start >= d.began:
		d.rationed, d.unconfirmed = d.rationed && (!d.unconfirmed || d.unproven == 0), false
		d.rounds, d.credit, d.tooLong = 0, d.credit+2, 0
	case d.unproven == 0:
		d.credit = max(d.credit, 1) // A downstream that is only busy has room now.
	}
}

func (d *Downstream) succeeded(now, start time.Duration, n int) {
	took := (now - start) / time.Duration(n)
	// One idle spell or outage counts for little. Refusals before each success are a slow downstream.
	gap, scarce := (now-d.lastSuccess)/time.Duration(n), d.probes > 0 && d.scarce
	if d.scarce = d.probes > 0 && start >= d.began; !scarce {
		gap = min(gap, took+4*d.interval)
	}
	if d.probes > 0 && d.items <= 1 {
		d.misled = d.exhausted || d.misled && !d.Away()
	}
	d.hope.countOthers(start, n)
	d.successes, d.items = d.successes+uint64(n), 0
	weight := time.Duration(min(d.successes, 16))
	d.interval += (gap - d.interval) / weight
	d.latency += (took - d.latency) / weight
	d.lastSuccess, d.contested = now, d.rationed && d.unproven > 0 && d.lastStart > max(start, now-d.lag)
	if d.probes = 0; start >= d.began {
		d.asked = d.paused
	}
}

// refuse records a refusal. pause is what is honoured of the pause that it asked for.
func (d *Downstream) refuse(now, start time.Duration, e Ending, pause time.Duration) {
	d.lag = cmp.Or(d.lag, now-start)
	d.lag += (now - start - d.lag) / 4
	d.refused, d.refusal = now, e.Err
	d.paused = max(d.paused, now+pause)
	d.asked = max(d.asked, d.paused, now+min(e.After, mostPatience))
	if d.tooLong++; pause >= e.After {
		d.tooLong = 0
	}
}

// round counts a refusal towards closing.
func (d *Downstream) round(now, start time.Duration) {
	if !d.Closed() && d.margin > d.roundMargin {
		d.rounds = 0 // Most tries since the last round are still running.
	}
	if d.probes == 0 {
		d.since, d.exhausted = max(start, d.lastSuccess), false
	}
	if d.rounds == 0 {
		if d.began = now; !d.rationed {
			d.unproven, d.provenAt = 0, now
		}
	} else if start < d.lastRound {
		d.probes = max(d.probes, 1)
		return
	}
	d.rounds, d.probes, d.lastRound, d.roundMargin = d.rounds+1, d.probes+1, now, d.margin
	if d.Closed() {
		d.rationed, d.unconfirmed, d.credit = true, !d.rationed, 0
	}
}

// probePause is the time from a refusal to the next probe. It soon reaches twenty
// times the healthy interval, and then grows with the length of the outage.
func (d *Downstream) probePause(patience time.Duration) time.Duration {
	step := max(0, d.rounds-closingRounds)
	sparing := min(min(d.interval, longestProbePause)<<min(step, 8)/4, 20*d.interval)
	return max(firstPause/2, min(max((d.refused-d.began)/6, sparing), patience/8, longestProbePause))
}
