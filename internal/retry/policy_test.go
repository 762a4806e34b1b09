package retry_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stride-go/stride/internal/retry"
)

const ms = time.Millisecond

var (
	lone    = retry.Policy{Retries: retry.Retries, MayDrop: true}
	joining = retry.Policy{Retries: retry.Retries, MayDrop: true, Joins: true, KeepGoing: true}
)

// A client sends one try at a time, as the policy says, on a clock of its own.
type client struct {
	downstream retry.Downstream
	now        time.Duration
	answer     func(now time.Duration) error // takes 10 ms
	sent       []time.Duration
}

type item struct {
	history retry.History
	due     time.Duration
}

// run returns the errors of the items that failed.
func (c *client) run(p retry.Policy, items int) (failed []error) {
	d, caller := &c.downstream, &retry.Caller{Policy: p}
	var again []*item
	for items > 0 || len(again) > 0 {
		slices.SortStableFunc(again, func(a, b *item) int { return int((a.due - b.due) / time.Microsecond) })
		if items == 0 {
			c.now = max(c.now, again[0].due)
		}
		d.Advance(c.now, 1)
		a := d.Admit(c.now, caller, false)
		if a.At > c.now {
			c.now = a.At
			continue
		}
		x := new(item)
		if len(again) > 0 && again[0].due <= c.now {
			x, again = again[0], again[1:]
		} else {
			items--
		}
		if a.Unsent != nil {
			failed = append(failed, a.Unsent)
			continue
		}
		if r := d.Reprieve(c.now, caller, &x.history, 0); r.Until != retry.Now {
			x.due, again = c.now+r.For, append(again, x)
			continue
		}
		start, refusing := c.now, d.Refusing()
		d.Start(start, caller)
		c.sent, c.now = append(c.sent, start), start+10*ms
		switch v := d.Judge(c.now, start, caller, &x.history, p.Read(context.Background(), c.answer(start)), successOf(c.answer(start))); {
		case v.Pause > 0:
			x.due, again = c.now+v.Pause, append(again, x)
		case v.Err != nil:
			failed = append(failed, v.Err)
		case refusing:
			for _, x := range again {
				x.due = c.now
			}
		}
	}
	return failed
}

func successOf(err error) int {
	if err == nil {
		return 1
	}
	return 0
}

// away refuses between two times.
func away(from, until, retryAfter time.Duration) *client {
	return &client{answer: func(now time.Duration) error {
		if now >= from && now < until {
			return retry.Mark(errBusy, retryAfter)
		}
		return nil
	}}
}

func (c *client) sentBetween(from, until time.Duration) int {
	return len(slices.DeleteFunc(slices.Clone(c.sent), func(at time.Duration) bool { return at < from || at >= until }))
}

func between[T int | time.Duration](t *testing.T, what string, got, lo, hi T) {
	t.Helper()
	if got < lo || got > hi {
		t.Errorf("%s: got %v, want %v to %v", what, got, lo, hi)
	}
}

func TestOneItemGetsItsTriesWithinItsPatience(t *testing.T) {
	for patience, want := range map[time.Duration][2]time.Duration{0: {time.Second, 5 * time.Second}, time.Hour: {time.Hour, 61 * time.Minute}} {
		c, p := away(0, retry.Never, 0), lone
		p.Patience = patience
		failed := c.run(p, 1)
		between(t, "tries", len(c.sent), 9, 9)
		between(t, "time", c.now, want[0], want[1])
		if len(failed) != 1 || !errors.Is(failed[0], errBusy) || !strings.HasPrefix(failed[0].Error(), "gave up after 9 tries in ") {
			t.Errorf("got %v", failed)
		}
	}
}

func TestOutageWithinPatienceCostsNoItem(t *testing.T) {
	for _, items := range []int{101, 103, 1000} {
		for _, length := range []time.Duration{100 * ms, 3 * time.Second, time.Minute, 115 * time.Second} {
			c := away(time.Second, time.Second+length, 0)
			between(t, "failures", len(c.run(joining, items)), 0, 0)
			if items == 1000 {
				between(t, "time", c.now, 0, 11*time.Second+length*5/4)
			}
		}
	}
}

func TestDeadDownstreamGetsFewProbesAndThenOneTryForEachItem(t *testing.T) {
	c := away(time.Second, retry.Never, 0)
	between(t, "failures", len(c.run(joining, 1100)), 1000, 1000)
	between(t, "probes", c.sentBetween(time.Second, 121*time.Second), 9, 60)
	between(t, "tries", len(c.sent), 1100, 1160)
	between(t, "time", c.now, 2*time.Minute, 150*time.Second)
}

func TestScheduledItemsKeepTheirTriesAfterGivingUp(t *testing.T) {
	c, p := &client{answer: func(time.Duration) error { return retry.Scheduled(retry.Mark(errBusy, 0)) }}, joining
	p.Patience = 2500 * ms
	between(t, "failures", len(c.run(p, 20)), 20, 20)
	between(t, "tries", len(c.sent), 180, 180)
	between(t, "time", c.now, 2500*ms, 7*time.Second) // The patience, one schedule and the tries.
}

func TestSuccessEndsGivingUp(t *testing.T) {
	c := away(0, 10*time.Second, 0)
	for c.now < 10*time.Second {
		c.run(lone, 1)
	}
	between(t, "failures", len(c.run(lone, 1)), 0, 0)
	c.answer, c.sent = away(0, retry.Never, 0).answer, nil
	c.run(lone, 1)
	between(t, "tries", len(c.sent), 9, 9)
}

func TestRefusalsAreForgottenAfterAMinuteWithoutDemand(t *testing.T) {
	c := away(0, retry.Never, 0)
	c.run(lone, 5)
	for idle, tries := range []int{1, 9} {
		c.now, c.sent = c.now+time.Duration(idle)*time.Minute, nil
		c.run(lone, 1)
		between(t, "tries", len(c.sent), tries, tries)
	}
}

func TestTooLongAPauseFailsItemsUnsentButForOneAMinute(t *testing.T) {
	c := away(0, retry.Never, time.Hour)
	failed := c.run(joining, 100)
	between(t, "failures", len(failed), 100, 100)
	between(t, "tries", len(c.sent), 8, 8)
	if _, marked := retry.Find(failed[99]); marked || !errors.Is(failed[99], retry.ErrOverloaded) {
		t.Errorf("got %#v, want a spent mark", failed[99])
	}
	for range 20 {
		c.now += 10 * time.Second
		c.run(lone, 1)
	}
	between(t, "tries", len(c.sent), 11, 11)

	kept := joining
	kept.MayDrop, c.sent = false, nil
	c.run(kept, 5)
	between(t, "tries of a caller that drops nothing", len(c.sent), 5, 5)
}

func TestRetryAfterIsHonouredAndThenJittered(t *testing.T) {
	seconds := map[time.Duration]bool{}
	for range 10 {
		c := away(0, 15*time.Second, 10*time.Second)
		c.run(lone, 1)
		between(t, "the second try", c.sent[1], 10*time.Second, 10010*ms)
		between(t, "the third try", c.sent[2], 20*time.Second, 23*time.Second)
		seconds[c.sent[2]] = true
	}
	between(t, "distinct times", len(seconds), 9, 10)
}

func TestErrorThatIfAcceptsClosesNothing(t *testing.T) {
	c, p := &client{answer: func(time.Duration) error { return errBusy }}, joining
	p.If = func(error) bool { return true }
	between(t, "failures", len(c.run(p, 20)), 20, 20)
	between(t, "tries", len(c.sent), 180, 180)
	between(t, "time", c.now, 0, 6*time.Second)
	p.Patience, c.now = time.Minute, 0
	c.run(p, 1)
	between(t, "time with Patience", c.now, time.Minute, 63*time.Second)
}
