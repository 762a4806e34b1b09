package joblog

import (
	"os"

	"golang.org/x/sys/windows"
)

// lock takes a byte far beyond the end, since Windows keeps even readers from a locked one.
func lock(f *os.File) error {
	const flags = windows.LOCKFILE_EXCLUSIVE_LOCK | windows.LOCKFILE_FAIL_IMMEDIATELY
	err := windows.LockFileEx(windows.Handle(f.Fd()), flags, 0, 1, 0, &windows.Overlapped{OffsetHigh: 1 << 30})
	switch err {
	case windows.ERROR_LOCK_VIOLATION:
		return errLocked
	case windows.ERROR_NOT_SUPPORTED, windows.ERROR_INVALID_FUNCTION: // The file system has no locks.
		return nil
	}
	return os.NewSyscallError("LockFileEx", err)
}
