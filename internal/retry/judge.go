package retry

import (
	"fmt"
	"math/rand/v2"
	"time"
)

// generations is how many times in a row other items must start and succeed while one stays refused. Under a cap it
// would have had its turn by then, and a quota that is short for one large item would have refused another.
const generations = 5

// It takes so many successes to show that the others need no second try, and so long too if one has needed it. Under
// a slow rate a dozen come by chance, and under a quota a large item may be the only one refused for minutes.
const unhelped, unhelpedFor = 32, 10 * time.Minute

// loneTries is how many of its last tries an item makes as a probe, if it is told to wait each time. Others may have
// taken the room that its waits made, and the last of them may have spoilt the first lone wait too.
const loneTries = 2

// A History is the tries of one item so far. The zero value has none.
type History struct {
	tries     int
	transient int           // those with an error that Policy.If accepted
	began     time.Duration // the start of the first
	successes uint64        // of the downstream, by the end of that
	overtaken int           // see generations
	alone     int           // see loneTries
	mark      time.Duration // when the last of those was counted, or else the first refusal came
}

// Tries is how many of the item's tries have failed.
func (h *History) Tries() int { return h.tries }

// GoesFirst reports whether the item's next try passes the requests in line. Every item may need several tries, so a
// few must get through all of theirs. But one that has had nine must not take every probe.
func (h *History) GoesFirst(probing bool) bool {
	return h.tries > 0 && (h.tries <= usualRetries || !probing)
}

// A Verdict is what follows from a try.
type Verdict struct {
	Ending
	Pause  time.Duration // if positive, another try follows after this
	OfItem bool          // the refusal says more of the item than of the load: others have succeeded since its first
	Alone  bool          // that try goes first: see loneTries
	Final  bool          // the caller is out of patience, so slowing down is of no more use
}

// Helped records that an item has been taken after a refusal.
func (d *Downstream) Helped(now time.Duration, h *History) {
	if h.tries > h.transient && d.trouble != nil {
		d.trouble.helpedAt, d.trouble.helpedAfter = now, d.successes+1
	}
}

// Judge records a Refused or Transient try of c that began at start, and decides what becomes of its item.
func (d *Downstream) Judge(now, start time.Duration, c *Caller, h *History, e Ending) Verdict {
	t := d.refuse(now, start, c)
	h.tries++
	if h.tries == 1 {
		h.began, h.mark, h.successes, t.newRefused = start, now, d.successes, true
	} else if d.latest >= h.mark {
		h.overtaken, h.mark = h.overtaken+1, now
	}
	v := Verdict{Ending: e, Pause: Backoff(h.tries)}
	v.OfItem = h.tries > 1 && d.succeeded > h.began && (!d.Probing() || t.helpedAt < d.succeeded)
	patience, free := d.patience(c)
	left := d.lastCall(now, c) - now
	if e.left > 0 {
		left = min(e.left, longest) - t.proof()
	}

	if e.Outcome == Transient {
		h.transient++
		if c.Patience > 0 && c.retries() > 0 { // Most tries come early, since most outages are short.
			x := float64(h.transient) / float64(c.retries())
			v.Pause += max(0, h.began+time.Duration(float64(patience)*x*x*x)-now)
		}
	}
	if e.After > 0 {
		v.Pause = min(v.Pause, e.After) // It is in line before the wait is over.
		t.pause(now, c, e, h.tries > 1 || t.rounds > 1, left)
	}
	final := d.outOfPatience(c)
	v.Final, t.givesUp = final && c.Retries != 0, d.patienceEnds(c)
	blamed := c.Retries == Default && free && h.tries > c.retries()-loneTries && d.blames(c, h)
	if blamed && e.After > 0 && h.alone < loneTries {
		v.Alone, h.alone, blamed = true, h.alone+1, false
		t.rounds, t.began, t.older, t.newer = outageRounds, now, 0, 0
	}
	spent := h.transient > c.retries() || h.tries > c.retries() && (c.Retries != Default || !free || blamed)
	if !final && !spent && !e.Last && e.After < left && e.After <= d.longestWait(c) {
		v.Pause = min(v.Pause, left)
		return v
	}
	v.Pause = 0
	t.ended++
	if h.tries > 1 {
		v.Err = fmt.Errorf("gave up after %d tries in %v: %w", h.tries, rounded(now-h.began), v.Err)
	}
	return v
}

// blames reports whether an item is refused for being that item.
func (d *Downstream) blames(c *Caller, h *History) bool {
	patience, _ := d.patience(c)
	if d.failed-max(d.succeeded, h.began) >= patience { // Failures end an outage, but are no reason to hope.
		return true
	}
	t := d.trouble
	longAgo := d.succeeded-t.helpedAt > unhelpedFor+generations*d.took && d.successes >= t.helpedAfter+unhelped
	if (t.helpedAfter == 0 || longAgo) && !t.newRefused { // The others need no second try.
		return h.overtaken >= generations && d.successes >= h.successes+unhelped || h.overtaken > 0 && d.running == 0
	}
	// The successes of a limiter's other users must not keep a call from ever ending. But under a quota, an item may miss a few turns.
	return h.overtaken >= usualRetries && d.succeeded-max(c.succeeded, h.began) >= patience
}

// pause keeps the wait that a refusal asks for. left is the time until the caller's last call.
func (t *trouble) pause(now time.Duration, c *Caller, e Ending, again bool, left time.Duration) {
	wait, account := min(e.After, longest), everyone
	if again && wait < left { // Clients that were told the same must not keep returning together.
		wait += rand.N(min(wait, time.Second+wait/10, (left-wait)/2+1))
	}
	if e.Own {
		account = c.Account
	}
	t.add(now, wait, account, e.Err)
	if !t.waited {
		t.since, t.waited = now+wait, true
	}
}
