//go:build unix

package child

import (
	"os"
	"syscall"
)

// An end is a file for the command. It is a bare descriptor, since an os.File would
// be put into the runtime's poller and taken out again, at five system calls each.
type end int

func endOf(f *os.File) end { return end(f.Fd()) }

func (e end) Close() { syscall.Close(int(e)) }

func newPipe(keep int) (ours *os.File, theirs end, err error) {
	var fds [2]int
	if err := privatePipe(fds[:]); err != nil {
		return nil, 0, os.NewSyscallError("pipe", err)
	}
	_ = syscall.SetNonblock(fds[keep], true) // It fails only for a descriptor that is not open.
	return os.NewFile(uintptr(fds[keep]), "|"), end(fds[1-keep]), nil
}
