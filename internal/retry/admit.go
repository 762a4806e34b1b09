package retry

import (
	"fmt"
	"time"
)

// endedForEach is how many items must have had their one try in vain for each more that may have it at once.
// So a downstream that is back, and takes only a few, costs no item.
const endedForEach = 4

// An Admission says when a try may start.
type Admission struct {
	At     time.Duration
	Alone  bool  // At is the end of a pause that other callers do not share
	Final  bool  // its caller is out of patience, so slowing down is of no more use
	Unsent error // if not nil, the item fails with this and without a try
}

// Admit tells when c may start a try.
func (d *Downstream) Admit(now time.Duration, c *Caller) Admission {
	if d.Calm(now) {
		return Admission{}
	}
	t, lastCall := d.trouble, d.lastCall(now, c)
	a := Admission{Final: d.outOfPatience(c)}
	if p := t.of(c.Account, everyone); now < p.until {
		a.Alone = p != t.byAccount[everyone]
		switch {
		case p.until-now <= d.longestWait(c) && (!c.MayDrop || !a.Final && p.until < lastCall):
			a.At = p.until
		case c.MayDrop && now < p.tried+shortWait:
			a.Unsent = p.refusal
		default:
			a.At = min(p.until, p.tried+shortWait) // The wait may have been a mistake.
		}
		return a
	}
	switch probes := t.older + t.newer; {
	case !d.Probing(), c.Retries == 0, a.Final && probes <= t.ended/endedForEach:
	case probes > 0:
		a.At = min(d.Due(), lastCall)
	default:
		a.At = min(t.refused+t.nextProbe, lastCall)
	}
	return a
}

// lastCall is the latest start of a try whose refusal still comes back before c's deadline.
func (d *Downstream) lastCall(now time.Duration, c *Caller) time.Duration {
	if c.Context != nil {
		if deadline, ok := c.Context.Deadline(); ok {
			return now + min(time.Until(deadline), longest) - d.trouble.proof()
		}
	}
	return Never
}

// patience is how long c keeps trying while nothing succeeds. If refusals are free, they cost an item no try.
func (d *Downstream) patience(c *Caller) (patience time.Duration, free bool) {
	switch {
	case c.Patience > 0:
		return min(c.Patience, longest), true
	case c.Many && (c.Served || d.Served() || d.Busy()):
		return max(longPatience, usualRetries*d.trouble.lag), true // Refusals that are timeouts take long.
	case c.Many && c.KeepGoing:
		return longPatience, false
	}
	return c.allPauses(), false // Somebody waits for the answer, or the address may be wrong.
}

func (d *Downstream) longestWait(c *Caller) time.Duration {
	patience, _ := d.patience(c)
	if patience >= longPatience {
		return max(patience, longWait)
	}
	return max(patience, shortWait)
}

// patienceEnds is when c will be out of patience, if all tries go on being refused.
func (d *Downstream) patienceEnds(c *Caller) time.Duration {
	patience, free := d.patience(c)
	switch t := d.trouble; {
	case free && d.Busy(): // Slow tasks may fill a downstream for longer than any patience.
		return t.since + d.longestWait(c)
	case !free && t.ended == 0: // Each item may need several tries, so one must have had them all.
		return t.since + max(patience, longPatience)
	default:
		return t.since + patience
	}
}

func (d *Downstream) outOfPatience(c *Caller) bool {
	return d.Probing() && d.trouble.unanswered && d.trouble.refused >= d.patienceEnds(c)
}

// WaitsUntil is a time by which all waits that have been imposed so far are over.
func (d *Downstream) WaitsUntil() time.Duration {
	if d.trouble == nil {
		return 0
	}
	return max(d.trouble.lastEnd, d.trouble.refused+longestPause)
}

// Reason tells a person why tries are held back. It is empty if they are not.
func (d *Downstream) Reason(now time.Duration) string {
	switch t := d.trouble; {
	case now < d.PausedUntil():
		return fmt.Sprintf("paused for %v, as the downstream asked", rounded(d.PausedUntil()-now))
	case !d.Probing():
		return ""
	case t.refused >= t.givesUp:
		return "every try is refused and patience has run out, so each item gets one try"
	default:
		return fmt.Sprintf("every try is refused; %v left, probing one at a time", rounded(max(0, t.givesUp-now)))
	}
}

func rounded(d time.Duration) time.Duration {
	if d >= 10*time.Second {
		return d.Round(time.Second)
	}
	return d.Round(time.Millisecond)
}
