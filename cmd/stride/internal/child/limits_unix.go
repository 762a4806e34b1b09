//go:build unix

package child

import (
	"errors"
	"os"
	"runtime"
	"strings"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

// MostAtOnce is how many commands can run within the limits on open files and on processes.
// further is the files that each needs beyond the usual, such as a pipe for its input.
func MostAtOnce(further int) int {
	const (
		usual = 4 // two outputs and a tether
		// spare is for the commands that are being started, the log, held output and looks at the machine.
		spare = 32
		// processesEach lets a command be a shell with a child.
		processesEach = 2
	)
	open, _ := os.ReadDir("/dev/fd")
	byFiles := (limit(syscall.RLIMIT_NOFILE) - len(open) - spare) / (usual + further)
	return max(1, min(byFiles, (processLimit()-spareThreads())/processesEach))
}

func processLimit() int {
	if os.Geteuid() == 0 { // who is exempt
		return plenty
	}
	return limit(unix.RLIMIT_NPROC)
}

// spareThreads covers a small machine's processors, the commands that are being started, and the runtime's own needs.
func spareThreads() int { return min(16, processLimit()/4) }

// ReserveThreads starts the threads that this process may need later. They count against
// the limit on processes, and Go ends a program that is refused one.
func ReserveThreads() {
	var held, ended sync.WaitGroup
	n := spareThreads()
	held.Add(n)
	for range n {
		ended.Go(func() {
			runtime.LockOSThread()
			defer runtime.UnlockOSThread()
			held.Done()
			held.Wait()
		})
	}
	ended.Wait()
}

// IsCrowded reports whether Run's error means that the system allows no more processes just now.
func IsCrowded(err error) bool { return errors.Is(err, errCrowded) }

var errCrowded = errors.New("the system allows no more processes")

// ArgumentRoom is how many bytes of arguments are safe to give one command, with a NUL after each.
func ArgumentRoom() int {
	const (
		usual = 128 << 10 // as xargs has it, and the least that Linux allows in all
		most  = 1 << 20   // of macOS
		// The kernel counts a pointer too, which makes an argument of one letter five times as large.
		swell = 5
	)
	env := os.Environ()
	all := min(max(limit(syscall.RLIMIT_STACK)/4, usual), most)
	return min(usual, (all-len(strings.Join(env, ""))-9*len(env)-4096)/swell)
}

// plenty stands for no limit.
const plenty = 1 << 30

func limit(resource int) int {
	var l syscall.Rlimit
	if syscall.Getrlimit(resource, &l) != nil {
		return plenty
	}
	return int(min(l.Cur, plenty))
}
