package retry

import (
	"time"
)

// outageRounds is how many rounds of refusals make an outage. Two are common by chance.
const outageRounds = 3

// A Downstream is what is known about the other side of a limiter. The zero value is healthy.
type Downstream struct {
	running   int // tries
	successes uint64
	succeeded time.Duration // when the last came
	latest    time.Duration // the latest start of one
	took      time.Duration // what the last took
	failed    time.Duration // when a try last failed without being refused
	trouble   *trouble      // nil until a try has been refused
}

// trouble is what refusals have shown. Here an error that Policy.If accepts counts as one.
type trouble struct {
	pauses
	lag         time.Duration // what a refusal takes, lately
	helpedAt    time.Duration // when an item was last taken after a refusal
	helpedAfter uint64        // and with how many successes; 0: none has been
	newRefused  bool          // a first try has been refused since the last success

	// A round ends once every try that was running at the end of the last round has been refused.
	rounds       int           // since a try was last taken
	began, mark  time.Duration // when the first of them ended, and the last
	older, newer int           // tries that still run, and started between those two times, or after them
	lastStart    time.Duration
	nextProbe    time.Duration // the time from the last refusal to the next probe

	// These are about the time since the downstream last answered with anything but a refusal.
	unanswered bool
	since      time.Duration // when patience began to run
	waited     bool          // a wait that was asked for has put that off
	refused    time.Duration // when the last refusal came
	givesUp    time.Duration // when its caller will be out of patience
	ended      int           // items that a refusal has ended
}

// Served reports whether any try has succeeded.
func (d *Downstream) Served() bool { return d.successes > 0 }

// Refusing reports whether a try has been refused since one was last taken.
func (d *Downstream) Refusing() bool { return d.trouble != nil && d.trouble.rounds > 0 }

// Probing reports whether every try is being refused.
func (d *Downstream) Probing() bool { return d.trouble != nil && d.trouble.rounds >= outageRounds }

// Calm reports whether every try may start at once.
func (d *Downstream) Calm(now time.Duration) bool {
	return d.trouble == nil || d.trouble.rounds < outageRounds && now >= d.trouble.lastEnd
}

// Busy reports whether a try is running that was taken before the refusals began, and may be their cause.
func (d *Downstream) Busy() bool { return d.running > d.trouble.older+d.trouble.newer }

// proof is how long a try must run to count as taken: well past the time of a refusal.
func (t *trouble) proof() time.Duration { return 3*t.lag + firstPause/2 }

// Due is when a try that is running will count as taken, or Never.
func (d *Downstream) Due() time.Duration {
	switch t := d.trouble; {
	case t == nil || t.older+t.newer == 0:
		return Never
	case t.older > 0:
		return t.mark + t.proof()
	default:
		return t.lastStart + t.proof()
	}
}

// Advance takes in what the passing of time shows. idle says that nobody has wanted to send meanwhile.
func (d *Downstream) Advance(now time.Duration, idle bool) {
	switch t := d.trouble; {
	case t == nil:
	case idle && now-max(t.refused, t.lastEnd) >= shortWait:
		t.recover()
		t.unanswered = false
	case now >= d.Due():
		t.recover()
	}
}

func (t *trouble) recover() { t.rounds, t.older, t.newer = 0, 0, 0 }

// Start records that a try of c begins.
func (d *Downstream) Start(now time.Duration, c *Caller) {
	d.running++
	t := d.trouble
	if t == nil {
		return
	}
	t.tried(now, c.Account)
	if t.rounds > 0 {
		t.newer++
		t.lastStart = now
	}
}

// End undoes Start, for the try that began at start. Answered or Judge says how it went.
func (d *Downstream) End(start time.Duration) {
	d.running--
	switch t := d.trouble; {
	case t == nil || start < t.began:
	case t.older > 0 && start <= t.mark:
		t.older--
	case t.newer > 0:
		t.newer--
	}
}

// Answered records a run of successes of c that began at start or, if there are none, a failure that is no refusal.
func (d *Downstream) Answered(now, start time.Duration, c *Caller, successes int) {
	if successes > 0 {
		d.successes, d.succeeded, c.succeeded = d.successes+uint64(successes), now, now
		d.latest, d.took = max(d.latest, start), now-start
	} else {
		d.failed = now
	}
	t := d.trouble
	if t == nil {
		return
	}
	t.unanswered, t.nextProbe = false, 0 // A downstream that was only busy has room now.
	if start >= t.began {
		t.recover()
	}
	if successes > 0 {
		t.newRefused = false
		t.lift(start, c.Account)
	}
}

// refuse records a refusal of a try that began at start.
func (d *Downstream) refuse(now, start time.Duration, c *Caller) *trouble {
	if d.trouble == nil {
		d.trouble = &trouble{lag: now - start}
	}
	t := d.trouble
	t.lag += (now - start - t.lag) / 4
	t.refused = now
	if !t.unanswered {
		t.unanswered, t.since, t.waited, t.ended = true, max(start, d.succeeded), false, 0
	}
	if t.rounds == 0 {
		t.began = now
	}
	if t.rounds == 0 || start >= t.began && t.older == 0 {
		t.rounds, t.mark, t.older, t.newer = t.rounds+1, now, t.newer, 0
	}
	// The intervals double up to half a task's time. From then on, the end of an outage is noticed a sixth late at most.
	age := now - max(t.began, t.lastEnd)
	patience, _ := d.patience(c)
	t.nextProbe = max(time.Millisecond, min(max(age/6, min(age, d.took/2)), patience/8, longestPause))
	return t
}
