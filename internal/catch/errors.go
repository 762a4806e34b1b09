package catch

import "errors"

// An error's own methods may panic, as those of a nil pointer in an error often do.
// These functions take such an error for one that wraps nothing.

// Is is errors.Is.
func Is(err, target error) bool {
	defer func() { _ = recover() }()
	return errors.Is(err, target)
}

// Unwrap returns the errors that err wraps.
func Unwrap(err error) []error {
	defer func() { _ = recover() }()
	switch e := err.(type) {
	case interface{ Unwrap() error }:
		return []error{e.Unwrap()}
	case interface{ Unwrap() []error }:
		return e.Unwrap()
	}
	return nil
}
