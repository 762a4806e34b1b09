package batch

import (
	"cmp"
	"time"

	"github.com/stride-go/stride"
	"github.com/stride-go/stride/internal/retry"
)

const (
	// busyRetries is how many more tries a busy item gets.
	busyRetries = 8
	// busyPatience is about what the pauses between those tries come to.
	busyPatience = 2500 * time.Millisecond
)

// A retrier tells the library which failures to try again, and which to take as a sign of load.
//
// By default the library waits out an outage for minutes, and then gives each item one try. That is
// for Patience to ask for. Otherwise the wait is short, and each item still has all its tries.
type retrier struct {
	*Options
	brake *brake
}

func newRetrier(o *Options) retrier { return retrier{o, newBrake()} }

// again is an error that RetryIf accepts.
type again struct{ error }

func (o *Options) retries() bool { return o.OverloadedExit != 0 || o.Retries > 0 }

func (r *retrier) options() []stride.Option {
	if !r.retries() {
		return nil
	}
	retries, patience := r.Retries, r.Patience
	if r.OverloadedExit != 0 {
		retries, patience = r.retriesIfBusy(), cmp.Or(patience, busyPatience)
	}
	return []stride.Option{stride.Retries(retries), stride.Patience(patience), stride.RetryIf(func(err error) bool {
		_, ok := err.(*again)
		return ok
	})}
}

func (r *retrier) retriesIfBusy() int { return max(r.Retries, busyRetries) }

func (o *Options) busy(j *job) bool {
	return j.err != nil && j.exit != nil && *j.exit == o.OverloadedExit && o.OverloadedExit != 0
}

// judge returns the error of j's latest try as the library should see it.
func (r *retrier) judge(j *job) (err error) {
	switch {
	case j.err == nil:
		r.brake.release()
		return nil
	case r.busy(j):
		err = stride.Overloaded(j.err, 0)
	case j.failures < r.Retries:
		err, j.failures = &again{j.err}, j.failures+1
	default:
		r.brake.remove(j)
		return j.err
	}
	switch {
	case r.Patience > 0 || r.OverloadedExit == 0:
		return err
	case j.tries == 1:
		r.brake.add(j)
	case j.tries > r.retriesIfBusy():
		r.brake.remove(j)
	}
	return retry.Scheduled(err)
}
