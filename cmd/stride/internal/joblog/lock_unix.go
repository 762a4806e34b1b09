//go:build unix

package joblog

import (
	"os"
	"slices"

	"golang.org/x/sys/unix"
)

// lock lasts until f is closed, or the process dies.
func lock(f *os.File) error { return lockError(unix.Flock(int(f.Fd()), unix.LOCK_EX|unix.LOCK_NB)) }

// noLocks are the answers of a file system without flock, such as some mounts of NFS, Lustre
// and FUSE. A log works there too, but nothing keeps two runs from sharing it.
var noLocks = []error{unix.ENOLCK, unix.ENOSYS, unix.ENOTSUP, unix.EOPNOTSUPP, unix.EINVAL}

func lockError(err error) error {
	switch {
	case err == unix.EWOULDBLOCK:
		return errLocked
	case slices.Contains(noLocks, err):
		return nil
	}
	return os.NewSyscallError("flock", err)
}
