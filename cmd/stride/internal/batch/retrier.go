package batch

import (
	"sync"
	"time"

	"github.com/stride-go/stride"
)

const (
	// busyRetries is how many more tries a busy item gets.
	busyRetries = 8
	// markedTries is how many of an item's refusals count as load: enough for the
	// library to see that the item alone is at fault, and to take back what they caused.
	markedTries = 3
	// markedRounds is how many rounds of refusals in a row do. The library gives up after busyRetries.
	markedRounds = busyRetries / 2
)

// A retrier tells the library which failures to try again, and which to take as a sign of load.
//
// Given only Overloaded, the library would wait out a downstream that refuses everything, and then
// give each item one try. That is for Patience to ask for. Otherwise only the first refusals of an item
// and of an outage are marked, which lowers the limit, and the rest go by RetryIf, which keeps the schedule.
type retrier struct {
	*Options

	mu      sync.Mutex        // guards outages
	outages map[string]outage // by host
}

// An outage is the refusals since a success. A round of them is those of tries that ran together.
type outage struct {
	rounds int
	latest time.Time // when the last round began to come back
}

// again is an error that RetryIf accepts.
type again struct{ error }

func (o *Options) retries() bool { return o.OverloadedExit != 0 || o.Retries > 0 }

func (r *retrier) options() []stride.Option {
	if !r.retries() {
		return nil
	}
	retries := r.Retries
	if r.OverloadedExit != 0 {
		retries = max(retries, busyRetries)
	}
	return []stride.Option{stride.Retries(retries), stride.Patience(r.Patience), stride.RetryIf(func(err error) bool {
		_, ok := err.(*again)
		return ok
	})}
}

func (o *Options) busy(j *job) bool {
	return j.err != nil && j.exit != nil && *j.exit == o.OverloadedExit && o.OverloadedExit != 0
}

// judge returns the error of j's latest try as the library should see it.
func (r *retrier) judge(j *job) error {
	switch {
	case j.err == nil:
		r.mu.Lock()
		defer r.mu.Unlock()
		delete(r.outages, j.host)
		return nil
	case !r.busy(j):
		if j.failures++; j.failures > r.Retries {
			return j.err
		}
	case r.Patience > 0 || j.tries <= markedTries && r.rounds(j) <= markedRounds:
		return stride.Overloaded(j.err, 0)
	}
	return &again{j.err}
}

// rounds counts j's refusal.
func (r *retrier) rounds(j *job) int {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.outages == nil {
		r.outages = map[string]outage{}
	}
	if o := r.outages[j.host]; !j.began.Before(o.latest) {
		r.outages[j.host] = outage{o.rounds + 1, time.Now()}
	}
	return r.outages[j.host].rounds
}
