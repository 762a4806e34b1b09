package wake

import "sync/atomic"

// A Signal lets one goroutine at a time wait for a condition that others make
// true, at the cost of one load to them while nobody waits.
//
// The waiter arms it and then tests the condition; the others change the
// condition and then test armed. So one of the two sees the other.
type Signal struct {
	armed atomic.Bool
	ch    Chan
}

// Init must be called first.
func (s *Signal) Init() { s.ch = make(Chan, 1) }

// Wake makes the waiter, if there is one, test its condition again.
func (s *Signal) Wake() {
	if s.armed.Load() {
		s.send()
	}
}

func (s *Signal) send() {
	if s.armed.CompareAndSwap(true, false) {
		s.ch.Wake()
	}
}

// Await reports whether cond became true before a or b was closed. Either may be nil.
func (s *Signal) Await(cond func() bool, a, b <-chan struct{}) bool {
	for !cond() {
		s.armed.Store(true)
		if cond() {
			break
		}
		select {
		case <-s.ch:
		case <-a:
			return false
		case <-b:
			return false
		}
	}
	return true
}
