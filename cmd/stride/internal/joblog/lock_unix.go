//go:build unix

package joblog

import (
	"os"

	"golang.org/x/sys/unix"
)

// lock lasts until f is closed, or the process dies.
func lock(f *os.File) error {
	err := unix.Flock(int(f.Fd()), unix.LOCK_EX|unix.LOCK_NB)
	if err == unix.EWOULDBLOCK {
		return errLocked
	}
	return os.NewSyscallError("flock", err)
}
