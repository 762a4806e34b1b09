package stride

import (
	"fmt"
	"time"

	"github.com/stride-go/stride/internal/catch"
	"github.com/stride-go/stride/internal/retry"
)

// A PanicError is a panic in a task, a source or a callback. It has two fields:
//
//	Value any    // what was passed to panic
//	Stack []byte // the stack of the goroutine that panicked
//
// Its Error method shows both, and it unwraps to Value if that is an error.
type PanicError = catch.PanicError

// ErrOverloaded matches every error that [Overloaded] has marked.
var ErrOverloaded = retry.ErrOverloaded

// Overloaded marks err as a refusal that had no effect, such as HTTP 429. The
// limit falls, and the item is tried again after a pause in which it holds no
// place. While everything is refused, one try at a time goes out, for as long as
// [Patience] allows. It returns nil for a nil err.
//
// A positive retryAfter pauses all the tasks of the limiter. One beyond a minute and
// Patience, or beyond the context's deadline, fails the item at once and pauses nothing.
//
// The call that handles the mark uses it up: its error still matches
// [ErrOverloaded] and err, but makes no outer call repeat its task.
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

// Error names the item by its index. The item itself may be large or secret.
func (e *ItemError) Error() string {
	if e.Index < 0 {
		return fmt.Sprint(e.Err)
	}
	return fmt.Sprintf("item %d: %v", e.Index, e.Err)
}

// Unwrap returns Err.
func (e *ItemError) Unwrap() error { return e.Err }

// Failures returns the items that failed under [KeepGoing], given the call's
// error or one that wraps it.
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
