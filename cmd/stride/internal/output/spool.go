package output

import (
	"fmt"
	"io"
	"os"
	"sync"

	"github.com/stride-go/stride/recycle"
)

// inMemory is the most that a spool holds outside the store, and the size of a page there.
const inMemory = 32 << 10

var buffers recycle.Bytes

// A store keeps the pages of all spools in one file, so that waiting output uses up no
// descriptors. Pages are used again, so the file grows only to the most that was held at once.
type store struct {
	mu   sync.Mutex // guards the rest
	file *os.File   // has no name, so it goes with the process
	size int64
	free []int64
}

func (s *store) put(page []byte) (at int64, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.file == nil {
		if s.file, err = namelessFile(); err != nil {
			return 0, err
		}
	}
	if last := len(s.free) - 1; last >= 0 {
		at, s.free = s.free[last], s.free[:last]
	} else {
		at, s.size = s.size, s.size+inMemory
	}
	_, err = s.file.WriteAt(page, at)
	return at, err
}

func (s *store) release(pages []int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.free = append(s.free, pages...)
}

// A spool holds bytes until they can be printed.
type spool struct {
	store *store
	pages []int64 // in the store
	tail  []byte  // follows them
}

func (s *spool) size() int64 { return int64(len(s.pages))*inMemory + int64(len(s.tail)) }

func (s *spool) Write(p []byte) (int, error) {
	for rest := p; len(rest) > 0; {
		if len(s.tail) == inMemory {
			at, err := s.store.put(s.tail)
			if err != nil {
				return 0, fmt.Errorf("cannot hold the output: %w", err)
			}
			s.pages, s.tail = append(s.pages, at), s.tail[:0]
		}
		n := min(len(rest), inMemory-len(s.tail))
		s.tail, rest = append(s.tail, rest[:n]...), rest[n:]
	}
	return len(p), nil
}

// flush moves the bytes to w.
func (s *spool) flush(w io.Writer) (err error) {
	defer s.discard()
	if len(s.pages) > 0 {
		page := buffers.Get(inMemory)
		defer buffers.Put(page)
		for _, at := range s.pages {
			if _, err := s.store.file.ReadAt(page, at); err != nil {
				return err
			}
			if _, err := w.Write(page); err != nil {
				return err
			}
		}
	}
	if len(s.tail) > 0 {
		_, err = w.Write(s.tail)
	}
	return err
}

func (s *spool) discard() {
	if len(s.pages) > 0 {
		s.store.release(s.pages)
	}
	s.pages, s.tail = nil, nil
}
