package batch

import (
	"cmp"
	"errors"
	"math"
	"time"

	"github.com/stride-go/stride"
)

// The library decides when a job is tried again. This file only tells it what kind of failure a job had.

// These are the library's defaults.
const usualPatience, usualRetries = 2 * time.Minute, 8

// again is a failure for which --retries has a try left.
type again struct{ error }

func isAgain(err error) bool {
	_, ok := errors.AsType[again](err)
	return ok
}

func (o *Options) expectsRefusals() bool {
	return len(o.OverloadedExit) > 0 || o.OverloadedMatch != nil
}

func (o *Options) retryOptions() []stride.Option {
	opts := []stride.Option{stride.RetryIf(isAgain), stride.Patience(o.Patience)}
	switch {
	case !o.expectsRefusals():
		return append(opts, stride.Retries(o.Retries))
	case o.Retries == 0:
		// Given outright, patience holds before the first success too. A resumed run often begins with its quota spent.
		// Beside --retries it is left out, since it would also spread those over minutes.
		return append(opts, stride.Patience(cmp.Or(o.Patience, usualPatience)))
	case o.Retries > usualRetries:
		// The library's count would take in the refusals, so judge alone counts.
		return append(opts, stride.Retries(math.MaxInt32))
	}
	return opts
}

// judge returns the error of j's latest try as the library should see it, and whether another try may follow.
func (o *Options) judge(j *job) (retry bool, err error) {
	switch {
	case j.refused:
		return true, stride.Overloaded(j.err, 0)
	case j.flaw == nil && j.failures < o.Retries:
		j.failures++
		return true, again{j.err}
	}
	return false, j.err
}
