package retry

import (
	"errors"
	"time"

	"github.com/stride-go/stride/internal/catch"
)

// ErrOverloaded is what every marked error matches.
var ErrOverloaded = errors.New("stride: overloaded")

type marked struct {
	err   error
	after time.Duration
}

func (m *marked) Error() string        { return m.err.Error() }
func (m *marked) Unwrap() error        { return m.err }
func (m *marked) Is(target error) bool { return target == ErrOverloaded }

// Mark wraps err as a refusal.
func Mark(err error, retryAfter time.Duration) error { return &marked{err, max(retryAfter, 0)} }

type spent struct{ error }

func (s *spent) Unwrap() error { return s.error }

// Spend wraps err so that it matches all that it did, but Find no longer sees its marks.
func Spend(err error) error { return &spent{err} }

// Find reports whether err carries a mark that has not been spent, and its wait.
func Find(err error) (retryAfter time.Duration, ok bool) {
	switch e := err.(type) {
	case nil, *spent, *catch.PanicError:
		return 0, false
	case *marked:
		return e.after, true
	}
	for _, inner := range catch.Unwrap(err) {
		after, found := Find(inner)
		retryAfter, ok = max(retryAfter, after), ok || found
	}
	return retryAfter, ok || err == ErrOverloaded
}
