package child

import (
	"errors"
	"slices"
)

// ExitCode returns the status with which a command exited, given Run's error.
func ExitCode(err error) (code int, ok bool) {
	if err == nil {
		return 0, true
	}
	var exit interface{ ExitCode() int }
	if errors.As(err, &exit) && exit.ExitCode() >= 0 {
		return exit.ExitCode(), true
	}
	return 0, false
}

// Statuses are the exit statuses that count as success, besides 0.
type Statuses []int

// Excuse returns Run's error, or nil if that is one of the statuses.
func (s Statuses) Excuse(err error) error {
	if code, exited := ExitCode(err); exited && slices.Contains(s, code) {
		return nil
	}
	return err
}
