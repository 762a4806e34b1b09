package stride

import (
	"fmt"
	"time"

	"github.com/stride-go/stride/internal/catch"
	"github.com/stride-go/stride/internal/retry"
)

// A PanicError describes a panic in a task, a source or a callback. It has two
// fields:
//
//	Value any    // what was passed to panic
//	Stack []byte // the stack of the goroutine that panicked
//
// Its Error method shows both, and it unwraps to Value if that is an error.
type PanicError = catch.PanicError

// ErrOverloaded matches, with errors.Is, every error that [Overloaded] returns.
var ErrOverloaded = retry.ErrOverloaded

// Overloaded marks err as a refusal: the server was too busy, and did nothing.
// It returns nil if err is nil. A task returns it to ask stride to slow down:
//
//	if resp.StatusCode == http.StatusTooManyRequests {
//		return stride.Overloaded(errors.New(resp.Status), 0)
//	}
//
// retryAfter is how long the server asked you to wait, or 0 if it did not say.
// stride then lowers the limit, for as long as that costs no speed, and follows
// five rules:
//
//  1. A refused item is tried again, after pauses that double from 10 ms to 10 s.
//  2. If the server asks for a wait, no attempt of the call, or of its [Limiter],
//     starts during it.
//  3. While every attempt is refused, one goes out at a time, at growing intervals.
//  4. Once nothing has succeeded for [Patience], each item gets one attempt, until
//     one succeeds.
//  5. An item that stays refused while the others need no second attempt fails
//     after nine.
//
// A caller with two minutes of patience or more sits out a wait of up to an hour,
// and any other a wait of up to a minute; or up to its Patience if that is longer.
// If the wait is longer still, or would pass the context's deadline, the item
// fails at once. The wait is kept all the same. docs/errors.md has the details.
//
// When calls are nested, only the innermost one retries. If it gives up, its
// error still matches [ErrOverloaded] and err, but is an ordinary failure to
// the outer calls.
func Overloaded(err error, retryAfter time.Duration) error {
	if err == nil {
		return nil
	}
	return retry.Mark(err, retryAfter)
}

// An ItemError is the failure of one item.
type ItemError struct {
	Index int // position in the input; -1 in Walk, Graph and a Pool
	Item  any // nil in a Pool
	Err   error
}

func newItemError(index int, item any, err error) error { return &ItemError{index, item, err} }

func indexOf(itemError error) int { return itemError.(*ItemError).Index }

// Error returns the item's index, if it has one, and the text of Err. It leaves
// out the item itself, which may be large or secret.
func (e *ItemError) Error() string {
	if e.Index < 0 {
		return fmt.Sprint(e.Err)
	}
	return fmt.Sprintf("item %d: %v", e.Index, e.Err)
}

// Unwrap returns Err.
func (e *ItemError) Unwrap() error { return e.Err }

// Failures lists the items that failed in a call with [KeepGoing]. err is the
// error that the call returned, or one that wraps it.
func Failures(err error) []*ItemError {
	if e, ok := err.(*ItemError); ok {
		return []*ItemError{e}
	}
	var all []*ItemError
	for _, inner := range catch.Unwrap(err) {
		all = append(all, Failures(inner)...)
	}
	return all
}
