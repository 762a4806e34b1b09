package retry

import "time"

// A Reprieve keeps an item whose pause is over from spending a try in vain.
type Reprieve struct {
	Until Until
	For   time.Duration // at most; Never if no time ends it
	Lead  time.Duration // with Room: how long the item's try then has the downstream to itself
	// With Open or End: if another try ends, no other item may take the room that it leaves.
	Claims bool
}

// An Until is what a Reprieve waits for.
type Until uint8

// The kinds of Reprieve.
const (
	Now  Until = iota // nothing: the try goes ahead
	Open              // the downstream to open, or another try of the caller to end
	End               // another try of the caller to end
	Room              // its time, in which the caller starts nothing else
)

// Reprieve decides about the next try of an item, beside so many others of its caller.
func (d *Downstream) Reprieve(now time.Duration, c *Caller, h *History, others int) Reprieve {
	if !h.refused {
		return Reprieve{}
	}
	r := d.reprieve(now, c, h, others)
	if lastCall := d.lastCallOf(now, c, h); lastCall != Never {
		r.For = min(r.For, lastCall-now)
	}
	if r.For <= 0 {
		d.margin--
		d.Hopeful(now) // Before the last retry is forgotten.
		d.hope.retries, d.hope.lastRetry = d.hope.retries+1, now
		return Reprieve{}
	}
	if r.For != Never {
		d.wanted = max(d.wanted, now+r.For)
	}
	return r
}

func (d *Downstream) reprieve(now time.Duration, c *Caller, h *History, others int) Reprieve {
	lastTry := h.tries >= c.Retries
	crowded := lastTry && c.Joins && others > 0
	if crowded && d.contested {
		h.cleared = false
	}
	switch {
	case d.gaveUp(now, c):
		return Reprieve{}
	case h.roomy && crowded && !h.cleared && d.lastSuccess < d.hope.roomMade: // The other tries have outlasted the room.
		return Reprieve{Until: End, For: Never, Claims: true}
	case h.roomy:
		return Reprieve{}
	}
	patience, long := c.patience(d.successes > 0)
	// A full buffer can leave a bad item with no other to be tried beside it. That may cost one wait, but not one for each.
	lone := d.misled && d.items <= 1 && c.Patience == 0
	if long && !lone && (d.Closed() || lastTry && d.Refusing()) && (!h.cleared || h.spurned || lastTry && h.passed) {
		if at := max(d.lastSuccess, min(h.began, d.since)) + c.share(patience, h.tries); now < at {
			return Reprieve{Until: Open, For: at - now, Claims: lastTry && c.Joins}
		}
	}
	switch {
	case !d.Away() && d.favours(now, c, h):
		room := d.room(c, h)
		h.rooms, h.roomy, d.hope.roomMade = h.rooms+1, true, now
		return Reprieve{Until: Room, For: room, Lead: min(d.lag, time.Second) + time.Millisecond}
	case crowded && !h.cleared:
		return Reprieve{Until: End, For: Never, Claims: true}
	}
	return Reprieve{}
}
