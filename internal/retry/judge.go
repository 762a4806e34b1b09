package retry

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"time"
)

const (
	// overtakings is how often an item must be overtaken before it is taken for a large or a bad one.
	overtakings = 2
	// telling is how many first tries must succeed, and no retry, to show that the items matter.
	// A cap takes a retry as readily as a first try.
	telling = 4
)

// A History is the tries of one item so far. The zero value has none.
type History struct {
	tries     int
	began     time.Duration // of the first
	margin    int           // the Downstream's, as of the last
	successes uint64        // the same
	deadline  time.Duration // of its own context; 0: none
	refused   bool          // the last was refused
	overtaken int           // how often other tries fared better between two of its refusals
	passed    bool          // or any succeeded
	rank      int
	rooms     int  // how often other tries have waited for one of its own
	roomy     bool // they have for the next
	cleared   bool // another try has just ended, so there may be room
	spurned   bool // it was refused even then
}

// Tries is how many the item has had.
func (h *History) Tries() int { return h.tries }

// Rank is highest for the item that makes the best probe. That is the one with most tries, in
// case each item takes a few. But one that must outlast a long outage keeps half of them.
func (h *History) Rank() int { return h.rank }

// Favoured reports whether room has been made for the item, so that it goes before other refused ones.
func (h *History) Favoured() bool { return h.rooms > 0 }

// Clear notes that another try of the item's caller has just ended.
func (h *History) Clear() { h.cleared = true }

// A Verdict is what follows from a try.
type Verdict struct {
	Ending
	Pause time.Duration // if positive, another try follows after this
	Shut  time.Duration // nobody starts a try for so long, as the downstream asked

	Doubtful bool // the refusal seems to be the fault of the item, and not of the load
	Exposed  bool // and the item has now shown that so did its first
}

// Judge records a try of an item that began at start, after so many successes in
// the same place, and decides what follows.
func (d *Downstream) Judge(now, start time.Duration, c *Caller, h *History, e Ending, successes int) Verdict {
	v := Verdict{Ending: e}
	interval := d.interval
	if d.End(now, start, c, e.Outcome, successes); h.rooms > 0 {
		d.interval = interval // Room that is made must not lengthen the next.
	}
	if h.refused {
		if d.hope.retries = max(0, d.hope.retries-1); e.Outcome == Refused {
			d.margin++ // Reprieve has left it out already.
		}
	}
	switch e.Outcome {
	case Succeeded:
		if h.refused {
			d.hope.learn(now, h, true)
		}
	case Transient:
		h.note(start, false)
		v.Pause = Backoff(h.tries)
		if c.Patience > 0 && c.Retries > 0 && !e.Scheduled {
			v.Pause += max(0, h.began+c.share(min(c.Patience, mostPatience), h.tries)-now)
		}
		d.conclude(now, c, h, &v, false)
	case Refused:
		if h.refused {
			if d.overtook(h) {
				h.overtaken++
				v.Doubtful, v.Exposed = true, h.overtaken == overtakings
			}
			d.hope.refusedAgain = cmp.Or(d.hope.refusedAgain, now)
		}
		v.Doubtful = v.After == 0 && (v.Doubtful || h.overtaken >= overtakings || h.overtaken > 0 && !d.Hopeful(now))
		h.passed = h.refused && (h.overtaken > 0 || d.lastSuccess > h.began)
		if h.note(start, true); e.left > 0 {
			h.deadline = now + min(e.left, mostPatience)
		}
		d.judgeRefusal(now, start, c, h, &v)
	}
	return v
}

// overtook reports whether other tries have fared better since the item's last refusal: more were
// taken than refused, or, since most items may be bad, some succeeded while retries never do.
func (d *Downstream) overtook(h *History) bool {
	return d.margin > h.margin || d.successes > h.successes && d.hope.others >= telling
}

func (h *History) note(start time.Duration, refused bool) {
	if h.tries++; h.tries == 1 {
		h.began = start
	}
	h.refused, h.spurned, h.cleared, h.roomy = refused, h.spurned || h.cleared, false, false
}

func (d *Downstream) judgeRefusal(now, start time.Duration, c *Caller, h *History, v *Verdict) {
	bearable := v.After <= c.longestWait() && (v.left == 0 || v.After < v.left)
	if v.After > 0 && bearable {
		// Clients that were told the same must not keep returning together.
		if v.Shut = v.After; h.tries > 1 || d.Refusing() && start >= d.lastRound {
			jitter := min(v.After, time.Second+v.After/10)
			if v.left > 0 {
				jitter = min(jitter, max(1, (v.left-v.After)/2))
			}
			v.Shut += rand.N(jitter)
		}
	}
	d.refuse(now, start, v.Ending, v.Shut)
	if h.tries == 1 {
		d.margin, d.items = d.margin-1, d.items+1
	}
	// Before a last try that may well succeed, make sure that the downstream is open.
	careful := !d.Refusing() && h.tries == c.Retries && d.Hopeful(now)
	if v.Doubtful || h.tries > 1 && !d.Closed() {
		d.credit++ // It has shown little, so another may go in its stead.
	}
	if !v.Doubtful || careful || c.Patience > 0 && !c.Joins {
		d.round(now, start)
	}
	h.margin, h.successes = d.margin, d.successes

	switch v.Pause = Backoff(h.tries); {
	case v.Shut > 0:
		v.Pause = max(1, d.paused-now-time.Millisecond) // It is in line before the new items are let go.
	case h.rooms > 0:
		v.Pause = 1 // It is about to get more.
	case c.Joins && h.passed && d.Hopeful(now):
		v.Pause = max(v.Pause, d.room(c, h))
	}
	d.exhausted = d.exhausted || d.probes > 0 && (v.Last || h.tries > c.Retries)
	_, long := c.patience(d.successes > 0)
	if h.rank = h.tries; long && 2*h.tries >= c.Retries {
		h.rank = -h.tries
	}
	tired := d.gaveUp(now, c) || !long && d.outlasted(c, h.began, false)
	if tired && v.Scheduled { // What it has waited for the downstream counts towards its schedule.
		v.Pause, tired = min(v.Pause, max(firstPause, h.began+c.short()-now)), false
	}
	d.conclude(now, c, h, v, tired || !bearable)
	if v.Pause == 0 {
		d.hope.learn(now, h, false)
	}
}

// conclude takes back v's pause if no try follows, and cuts it to the caller's deadline.
func (d *Downstream) conclude(now time.Duration, c *Caller, h *History, v *Verdict, over bool) {
	if left := d.lastCallOf(now, c, h) - now; v.Shut == 0 {
		v.Pause, over = min(v.Pause, left), over || left <= 0
	}
	if !over && !v.Last && h.tries <= c.Retries {
		d.wanted = max(d.wanted, now+v.Pause)
		return
	}
	if v.Pause = 0; h.tries > 1 {
		v.Err = fmt.Errorf("gave up after %d tries in %v: %w", h.tries, rounded(now-h.began), v.Err)
	}
}

func (d *Downstream) lastCallOf(now time.Duration, c *Caller, h *History) time.Duration {
	if h.deadline > 0 {
		return h.deadline - d.proof()
	}
	return d.lastCall(now, c)
}

func rounded(d time.Duration) time.Duration {
	if d >= 10*time.Second {
		return d.Round(time.Second)
	}
	return d.Round(time.Millisecond)
}
