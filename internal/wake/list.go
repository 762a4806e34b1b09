// Package wake lets goroutines wait for one another. Every wait is on a channel,
// because one for a mutex would stop the clock of a synctest bubble.
package wake

import "sync"

// A Waker is told that something has happened. Wake must not block.
type Waker interface{ Wake() }

// A Chan is a Waker that sends on itself. It needs a buffer.
type Chan chan struct{}

// Wake sends, unless the last value is still there.
func (c Chan) Wake() {
	select {
	case c <- struct{}{}:
	default:
	}
}

// A List is a set of Wakers. The zero value is empty. It keeps no channel of its
// own, so one List may serve several synctest bubbles in turn.
type List struct {
	mu     sync.Mutex
	wakers map[Waker]struct{}
}

// Add makes Wake wake w.
func (l *List) Add(w Waker) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.wakers == nil {
		l.wakers = make(map[Waker]struct{})
	}
	l.wakers[w] = struct{}{}
}

// Remove undoes Add.
func (l *List) Remove(w Waker) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.wakers, w)
}

// Wake wakes them all.
func (l *List) Wake() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for w := range l.wakers {
		w.Wake()
	}
}
