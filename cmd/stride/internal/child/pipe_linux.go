package child

import (
	"os"
	"strconv"
	"sync"

	"golang.org/x/sys/unix"
)

// privatePipe makes a pipe that no command inherits.
func privatePipe(fds []int) error { return unix.Pipe2(fds, unix.O_CLOEXEC) }

var (
	sparePipes spares[*os.File]
	ownFiles   = sync.OnceValues(func() (int, error) { return unix.Open("/proc/self/fd", unix.O_PATH|unix.O_CLOEXEC, 0) })
)

// keepPipe takes the read end of a pipe that is empty and has no writer.
func keepPipe(r *os.File) { sparePipes.put(r) }

// usedPipe gives a kept pipe a new write end, which costs much less than a new pipe.
func usedPipe() (r *os.File, w end, ok bool) {
	r, ok = sparePipes.get()
	if !ok {
		return nil, 0, false
	}
	fd, err := ownFiles()
	if err == nil {
		fd, err = unix.Openat(fd, strconv.Itoa(int(r.Fd())), unix.O_WRONLY|unix.O_CLOEXEC, 0)
	}
	if err != nil {
		r.Close()
	}
	return r, end(fd), err == nil
}

// spares are never more than were in use at once. A sync.Pool would drop them without closing them.
type spares[T any] struct {
	mu   sync.Mutex // guards kept
	kept []T
}

func (s *spares[T]) put(x T) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.kept = append(s.kept, x)
}

func (s *spares[T]) get() (x T, ok bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if last := len(s.kept) - 1; last >= 0 {
		x, s.kept, ok = s.kept[last], s.kept[:last], true
	}
	return x, ok
}
