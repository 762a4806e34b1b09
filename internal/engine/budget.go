package engine

import "sync"

// A Budget keeps a sum of sizes at or under its limit. Items get in by turns, so
// small ones never starve a large one, and one above the limit gets in alone.
type Budget struct {
	limit int64

	mu      sync.Mutex
	used    int64
	items   int
	waiting []claim // oldest first; one for the source, or for each key
}

type claim struct {
	size    int64
	granted func()
}

func (b *Budget) take(size int64) bool {
	if b.items > 0 && size > b.limit-b.used {
		return false
	}
	b.used, b.items = b.used+size, b.items+1
	return true
}

// Acquire reports whether an item gets in now. If not, Release calls granted when it has.
func (b *Budget) Acquire(size int64, granted func()) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.waiting) == 0 && b.take(size) {
		return true
	}
	b.waiting = append(b.waiting, claim{size, granted})
	return false
}

// Release lets an item out. b may be nil.
func (b *Budget) Release(size int64) {
	if b != nil {
		b.release(size)
	}
}

func (b *Budget) release(size int64) {
	b.mu.Lock()
	b.used, b.items = b.used-size, b.items-1
	n := 0
	for n < len(b.waiting) && b.take(b.waiting[n].size) {
		n++
	}
	in := b.waiting[:n]
	b.waiting = b.waiting[n:]
	b.mu.Unlock()
	for _, c := range in {
		c.granted()
	}
}
