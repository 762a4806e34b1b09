package gate

import (
	"context"
	"errors"
	"time"

	"github.com/stride-go/stride/internal/overload"
)

// A Verdict is what follows from the error of a try.
type Verdict struct {
	Report Report        // for the gate
	Err    error         // for the caller, if this try is the last
	Undone bool          // the try only gave way to a cancellation
	Retry  time.Duration // if positive, the pause before another try
}

// Judge reads the error of a try that ran under ctx, after the given number of
// refused tries, of which retries may be repeated.
func Judge(ctx context.Context, err error, refusals, retries int) Verdict {
	if err == nil {
		return Verdict{Report: Report{Succeeded: 1}}
	}
	v := Verdict{Err: err}
	after, refused := overload.Find(err)
	if refused {
		v.Err = overload.Spend(err)
	}
	switch {
	case ctx.Err() != nil && (errors.Is(err, ctx.Err()) || errors.Is(err, context.Cause(ctx))):
		v.Undone, v.Report.TimedOut = true, ctx.Err() == context.DeadlineExceeded
	case !refused:
		v.Report.Failed = true
	case !overload.Bearable(ctx, after):
		v.Report.Overloaded = true
	default:
		v.Report = Report{Overloaded: true, Pause: after, Again: refusals > 0}
		if refusals < retries {
			v.Retry = overload.Pause(refusals+1, after)
		}
	}
	return v
}
