//go:build unix && !linux

package child

import (
	"os"
	"syscall"
)

// Only Linux can end a group when this process is killed.

func dieWithParent(*syscall.SysProcAttr) {}

func tether(int) (release func()) { return func() {} }

// privatePipe makes a pipe that no command inherits.
func privatePipe(fds []int) error {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	err := syscall.Pipe(fds)
	if err == nil {
		syscall.CloseOnExec(fds[0])
		syscall.CloseOnExec(fds[1])
	}
	return err
}

func usedPipe() (*os.File, end, bool) { return nil, 0, false }

func keepPipe(f *os.File) { f.Close() }
