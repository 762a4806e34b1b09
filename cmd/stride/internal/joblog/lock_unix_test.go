//go:build unix

package joblog

import (
	"errors"
	"testing"

	"golang.org/x/sys/unix"
)

func TestAFileSystemWithoutLocksIsNoError(t *testing.T) {
	for answer, want := range map[error]error{unix.ENOLCK: nil, unix.ENOSYS: nil, unix.EWOULDBLOCK: errLocked, unix.EIO: unix.EIO} {
		if got := lockError(answer); !errors.Is(got, want) {
			t.Errorf("%v: got %v, want %v", answer, got, want)
		}
	}
}
