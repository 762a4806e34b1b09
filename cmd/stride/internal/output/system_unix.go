//go:build unix

package output

import (
	"errors"
	"io/fs"
	"os"
	"os/signal"

	"golang.org/x/sys/unix"
)

// OnClosed calls closed when f is a pipe and its reader goes, even if nothing is
// being written. From then on too, a write to a closed pipe fails and does not end
// the process. The watch lasts as long as the process.
func OnClosed(f *os.File, closed func()) {
	signal.Notify(make(chan os.Signal, 1), unix.SIGPIPE) // Children would inherit Ignore.
	if info, err := f.Stat(); err != nil || info.Mode()&fs.ModeNamedPipe == 0 {
		return
	}
	go func() {
		const gone = unix.POLLERR | unix.POLLHUP
		fds := []unix.PollFd{{Fd: int32(f.Fd()), Events: gone}}
		for {
			if _, err := unix.Poll(fds, -1); err != unix.EINTR {
				break
			}
		}
		if fds[0].Revents&gone != 0 {
			closed()
		}
	}()
}

// Appends reports whether f was opened as by >>.
func Appends(f *os.File) bool {
	flags, err := unix.FcntlInt(f.Fd(), unix.F_GETFL, 0)
	return err == nil && flags&unix.O_APPEND != 0
}

func isClosed(err error) bool { return errors.Is(err, unix.EPIPE) }

func sameFile(a, b fs.FileInfo) bool { return os.SameFile(a, b) }

func namelessFile() (*os.File, error) {
	f, err := os.CreateTemp("", "stride-")
	if err != nil {
		return nil, err
	}
	return f, os.Remove(f.Name())
}
