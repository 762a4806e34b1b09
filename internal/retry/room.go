package retry

import "time"

// hopeLasts outlasts an outage that a call waits out.
const hopeLasts = 5 * time.Minute

// A large item is refused for as long as small ones use up the downstream's room,
// and gets through if they wait. A bad item is refused whatever they do. Nothing tells
// the two apart beforehand, so the policy goes by what has become of refused items.
type hope struct {
	until    time.Duration // a refused item has gone on to be taken, hopeLasts before this
	letdowns int           // items in a row for which room was made in vain
	unaided  int           // items that have failed without it since the last of those

	roomMade time.Duration // when the last room began

	// Since a refused item was last taken.
	refusedAgain time.Duration // when the first retry was refused; 0: none was
	others       int           // successes of tries that started after that

	retries   int           // that may still be running
	lastRetry time.Duration // the start of the newest
}

// Hopeful reports whether refused items have lately gone on to be taken.
func (d *Downstream) Hopeful(now time.Duration) bool {
	y := &d.hope
	if y.retries > 0 && now-y.lastRetry > d.proof() {
		y.retries = 0
		y.renew(y.lastRetry)
	}
	return now < y.until
}

// renew notes when a refused item was taken.
func (y *hope) renew(at time.Duration) { y.until, y.refusedAgain, y.others = at+hopeLasts, 0, 0 }

// countOthers notes n successes of tries that began at start.
func (y *hope) countOthers(start time.Duration, n int) {
	if y.refusedAgain > 0 && start >= y.refusedAgain {
		y.others = min(y.others+n, telling)
	}
}

// favours reports whether room is made for the item's next try.
func (d *Downstream) favours(now time.Duration, c *Caller, h *History) bool {
	due := c.Joins && h.passed && 2*h.tries >= c.Retries
	return h.rooms > 0 || due && d.Hopeful(now) && d.hope.unaided >= 1<<min(2*d.hope.letdowns, 30)-1
}

// learn notes how an item ended that had been refused.
func (y *hope) learn(now time.Duration, h *History, succeeded bool) {
	switch {
	case succeeded:
		if y.renew(now); h.rooms > 0 {
			y.letdowns = 0
		}
	case h.rooms > 0:
		y.letdowns, y.unaided = y.letdowns+1, 0
	default:
		y.unaided++
	}
}

// room is how long nothing starts before the next try of a large item. It doubles with
// each try. Before the last, it is time for the running tries to end, or for an allowance
// to refill by what 32 usual items take of it. An item's first is short, since most are not large.
func (d *Downstream) room(c *Caller, h *History) time.Duration {
	halvings := max(0, c.Retries-h.tries)
	if h.rooms == 0 {
		halvings = min(halvings+2, max(halvings, 4))
	}
	patience, _ := c.patience(true)
	return min(max(32*d.interval, 4*d.latency, d.proof()), patience/2) >> min(halvings, 32)
}
