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
// stride then lowers the limit and retries the item after a pause, up to
// [Retries] times. Other items may run during the pause. If the server refuses
// everything, stride sends one attempt at a time for as long as [Patience]
// allows.
//
// retryAfter is how long the server asked you to wait, or 0 if it did not say.
// It pauses every task of the call, or of its [Limiter]. stride accepts a wait
// of up to a minute, or up to the Patience that you set if that is longer. If
// the wait is longer still, or would pass the context's deadline, the item
// fails at once and nothing is paused.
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
