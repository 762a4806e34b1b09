package retry

import (
	"context"
	"os"
	"time"

	"github.com/stride-go/stride/internal/catch"
)

// An Outcome is how a try ended.
type Outcome uint8

// The outcomes.
const (
	Undone    Outcome = iota // it gave way to a cancellation, or never began
	Expired                  // it gave way to its caller's deadline
	Succeeded                // it returned nil
	Failed                   // it returned another error, or did not return
	Transient                // it failed, and Policy.If accepts its error
	Refused                  // it is marked as overloaded
	Unsent                   // it was not made, for the caller cannot sit out a pause
)

// An Ending is what the error of a try says.
type Ending struct {
	Outcome Outcome
	Err     error         // with its marks spent
	After   time.Duration // the pause that a refusal asked for
	Own     bool          // which concerns only its caller's Account
	Last    bool          // the try must not be repeated
	Aborted bool          // its panic or Goexit stops the call
	Late    bool          // a timeout ended it, so the load may be too high

	left time.Duration // until the deadline of a refused try's context; 0: it has none
}

// Cancelled reports whether the try is undone work, and no failure.
func (e Ending) Cancelled() bool { return e.Outcome <= Expired }

type last struct{ error }

// Last wraps the error of a try that must not be repeated. Read takes the wrapper off.
func Last(err error) error { return last{err} }

type own struct{ error }

// Own wraps a refusal whose wait concerns only its caller's Account. It goes inside Last, and Read takes it off.
func Own(err error) error { return own{err} }

// Read tells how a try ended that ran under ctx. It calls the user's If.
func (p *Policy) Read(ctx context.Context, err error) Ending {
	if err == nil {
		return Ending{Outcome: Succeeded}
	}
	l, isLast := err.(last)
	if isLast {
		err = l.error
	}
	o, isOwn := err.(own)
	if isOwn {
		err = o.error
	}
	e := Ending{Outcome: Failed, Err: err, Last: isLast, Own: isOwn}
	after, refused := Find(err)
	if refused {
		e.Err = Spend(err)
	}
	switch done := ctx.Err(); {
	case done != nil && (catch.Is(err, done) || catch.Is(err, context.Cause(ctx))):
		e.Outcome = Undone
		if done == context.DeadlineExceeded {
			e.Outcome = Expired
		}
	case refused:
		e.Outcome, e.After = Refused, after
		if deadline, ok := ctx.Deadline(); ok {
			e.left = max(time.Until(deadline), 1)
		}
	case p.If != nil && !isLast && done == nil && !handled(err) && p.If(err):
		e.Outcome, e.Late = Transient, catch.Is(err, context.DeadlineExceeded) || catch.Is(err, os.ErrDeadlineExceeded)
	}
	return e
}

// handled reports whether err comes from a panic, or from a refusal that a nested call has dealt with.
func handled(err error) bool {
	switch err.(type) {
	case *spent, *catch.PanicError:
		return true
	}
	for _, inner := range catch.Unwrap(err) {
		if handled(inner) {
			return true
		}
	}
	return false
}
