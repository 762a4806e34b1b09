package retry

import "time"

// An Admission says when a try may start.
type Admission struct {
	At     time.Duration
	GaveUp bool  // its caller has, and waits for nothing but a pause
	Unsent error // if not nil, the item fails with this and without a try
}

// Admit tells when c may start a try. One in a lent place ignores closing.
func (d *Downstream) Admit(now time.Duration, c *Caller, lent bool) Admission {
	if d.Calm(now) {
		return Admission{}
	}
	a := Admission{At: d.paused, GaveUp: d.gaveUp(now, c)}
	switch {
	case a.GaveUp && c.MayDrop && now < d.asked:
		if a.At = 0; now-max(d.lastStart, d.refused) < forgetAfter {
			a.Unsent = d.refusal
		}
	case a.GaveUp, lent, c.Retries == 0, !d.rationed, d.credit > 0:
	case d.unproven > 0:
		a.At = max(a.At, min(d.Due(), d.lastCall(now, c)))
	default:
		patience, _ := c.patience(d.successes > 0 || c.KeepGoing)
		a.At = max(a.At, min(d.refused+d.probePause(patience), d.lastCall(now, c)))
	}
	d.wanted = max(d.wanted, now, a.At)
	return a
}

// lastCall is the latest start of a try whose refusal still comes back before c's deadline.
func (d *Downstream) lastCall(now time.Duration, c *Caller) time.Duration {
	if c.Context != nil {
		if deadline, ok := c.Context.Deadline(); ok {
			return now + min(time.Until(deadline), mostPatience) - d.proof()
		}
	}
	return Never
}

// gaveUp reports whether c has run out of patience. That holds until the next success.
func (d *Downstream) gaveUp(now time.Duration, c *Caller) bool {
	switch {
	case d.tooLong >= tooLongInARow && d.asked-d.refused > c.longestWait(), d.PausedFor(now) > 2*c.longestWait():
		return true
	case d.probes == 0 || d.rounds == 0:
		return false
	}
	if d.outlasted(c, d.since, d.successes > 0 || c.KeepGoing) {
		c.gaveUp = d.successes + 1
	}
	return c.gaveUp == d.successes+1
}

// outlasted reports whether everything has been refused for so long after from, and often enough.
// While tries of a joining call are running, the downstream may only be busy with them.
func (d *Downstream) outlasted(c *Caller, from time.Duration, worthWaiting bool) bool {
	patience, long := c.patience(worthWaiting)
	if !long && !d.exhausted {
		return false
	}
	probes := c.Retries
	if probes == 0 {
		probes = Retries
	}
	return d.probes > probes && d.refused-from >= patience && (!c.Joins || c.running == 0)
}
