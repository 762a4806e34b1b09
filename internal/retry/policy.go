// Package retry decides when a try may start, and whether another follows it.
// docs/errors.md gives the rules as users see them.
//
// It takes no lock and starts no timer. A gate keeps one Downstream, tells it of each
// try, and does as it says. Times are durations since an origin of the gate's choice.
package retry

import (
	"context"
	"math"
	"math/rand/v2"
	"time"
)

const (
	// Retries is the default number of further tries.
	Retries = 8
	// LongestWait is the longest retryAfter that is honoured without a longer Patience.
	LongestWait = time.Minute
	// Never is later than any time.
	Never = time.Duration(math.MaxInt64)

	// joinPatience outlasts a quota's window or a deployment.
	joinPatience = 2 * time.Minute
	// mostPatience keeps sums of times from overflowing.
	mostPatience = Never / 8

	firstPause, longestPause = 10 * time.Millisecond, 10 * time.Second
)

// A Policy is what a caller has chosen.
type Policy struct {
	Retries   int
	Patience  time.Duration    // 0: the default
	If        func(error) bool // unmarked errors to try again; may be nil
	Joins     bool             // the caller waits for many items
	KeepGoing bool
	MayDrop   bool // work may fail without a try
}

// A Caller is a call, a pool or one request, with all of its tries.
type Caller struct {
	Policy
	Context context.Context // has its deadline; may be nil

	running int    // tries
	gaveUp  uint64 // the Downstream's successes plus one, as of when it did
}

// Backoff is the short schedule: the pause after so many tries of one item. The
// jitter keeps items that were refused together from coming back together.
func Backoff(tries int) time.Duration {
	d := min(firstPause<<min(tries-1, 16), longestPause)
	return d/2 + rand.N(d)
}

// short is the sum of the short schedule: 2.55 s for the default Retries.
func (p *Policy) short() time.Duration {
	const doublings = 10 // that stay under longestPause
	n := min(p.Retries, 1<<20)
	return firstPause*(1<<min(n, doublings)-1) + longestPause*time.Duration(max(0, n-doublings))
}

// patience is how long everything may be refused. It is the time of the short
// schedule, unless the user chose one or a long wait is worth it.
func (p *Policy) patience(worthIt bool) (d time.Duration, long bool) {
	switch {
	case p.Patience > 0:
		return min(p.Patience, mostPatience), true
	case p.Joins && worthIt:
		return joinPatience, true
	}
	return p.short(), false
}

// share is the part of d that passes before the try that follows so many. Most tries
// come early, since most outages are short, and the last comes when d is over.
func (p *Policy) share(d time.Duration, tries int) time.Duration {
	x := float64(tries) / float64(p.Retries)
	return time.Duration(float64(d) * x * x * x)
}

// longestWait is the longest retryAfter that p honours.
func (p *Policy) longestWait() time.Duration { return min(max(p.Patience, LongestWait), mostPatience) }

// Sleep waits for d, or returns the cause when ctx is done first.
func Sleep(ctx context.Context, d time.Duration) error {
	t := time.NewTimer(d)
	defer t.Stop()
	select {
	case <-t.C:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
