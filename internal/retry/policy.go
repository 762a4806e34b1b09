// Package retry decides when a try may start, and whether another follows it.
//
//  1. A refused item is tried again, after pauses that double from 10 ms to 10 s.
//  2. If the downstream asks for a wait, no try of that limiter starts during it.
//  3. While every try is refused, one goes out at a time, at growing intervals.
//  4. Once nothing has succeeded for Patience, each item gets one try, until one succeeds.
//  5. An item that stays refused while the others need no second try fails after nine.
//
// A Downstream is in one of three states, and may be paused (rule 2) in any of them.
//
//	healthy   The last try was taken: it was answered, or has outlasted any refusal.
//	refusing  A try has been refused since. Nothing is held back yet.
//	probing   Three rounds of tries in a row have all been refused (rule 3).
//
// Any try that starts after the first refusal and is taken makes it healthy again. Rule 4 is no
// state, since each caller has a patience of its own: see outOfPatience. Downstream.Probing
// alone decides whether there is an outage, and Downstream.blames whether an item is at fault.
//
// The invariant: a refusal ends an item only by rule 4 or 5, by a count of tries that its
// caller has, or by a wait that its caller cannot sit out. And every wait has an end, which
// Admit or Due names, so no try ever waits for another.
//
// The package takes no lock and starts no timer. A gate keeps one Downstream, tells it of each
// try, and does as it says. Times are durations since an origin of the gate's choice.
package retry

import (
	"context"
	"math"
	"math/rand/v2"
	"time"
)

const (
	// Default stands for a Policy.Retries that the user has not given.
	Default = -1
	// Never is later than any time.
	Never = time.Duration(math.MaxInt64)

	// usualRetries makes the nine tries of the rules.
	usualRetries             = 8
	firstPause, longestPause = 10 * time.Millisecond, 10 * time.Second
	// longPatience outlasts a minute's quota or a deployment.
	longPatience = 2 * time.Minute
	// Any caller sits out a shortWait. One with longPatience sits out a longWait, as for an hour's quota.
	shortWait, longWait = time.Minute, time.Hour
	// longest keeps sums of times from overflowing.
	longest = Never / 8
)

// A Policy is what a caller has chosen. The zero value makes one try.
type Policy struct {
	Retries   int              // or Default
	Patience  time.Duration    // 0: the default
	If        func(error) bool // unmarked errors to try again; may be nil
	Many      bool             // the caller has many items, or is a task of one that has
	Served    bool             // and that one has had a success
	KeepGoing bool
	MayDrop   bool // work may fail without a try
}

// A Caller is a call, a pool or one request, with all of its tries.
type Caller struct {
	Policy
	Context context.Context // has its deadline; may be nil
	Account Account

	succeeded time.Duration // when it last did
}

func (p *Policy) retries() int {
	if p.Retries == Default {
		return usualRetries
	}
	return p.Retries
}

// Backoff is the pause after so many tries of one item. The jitter keeps items
// that were refused together from coming back together.
func Backoff(tries int) time.Duration {
	d := min(firstPause<<min(tries-1, 16), longestPause)
	return min(d/2+rand.N(d), longestPause)
}

// allPauses is the sum of one item's pauses: 2.55 s by default.
func (p *Policy) allPauses() time.Duration {
	const doublings = 10 // that stay under longestPause
	n := min(p.retries(), 1<<20)
	return firstPause*(1<<min(n, doublings)-1) + longestPause*time.Duration(max(0, n-doublings))
}

// Sleep waits for d, or returns the cause when ctx is done first.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
