package engine

import (
	"sync"
)

// serial is the Front of SerialBy. It passes a task on to another Front once the one before it with that key has ended.
type serial[T any] struct {
	Front[T]

	mu     sync.Mutex // is taken alone
	chains map[any]*chain[T]
}

// A chain is the tasks of one key that wait for an earlier one.
type chain[T any] struct {
	serial      *serial[T]
	key         any
	first, last *held[T]
}

type held[T any] struct {
	Entry[T]
	next *held[T]
}

func (s *serial[T]) Push(e Entry[T]) {
	if same := e.Serial; same != e.Serial { // A NaN equals no key.
		e.Serial = nil
	} else if s.hold(&e) {
		return
	}
	s.Front.Push(e)
}

// hold replaces e's key by its chain, and reports whether e must wait there.
func (s *serial[T]) hold(e *Entry[T]) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	c, busy := s.chains[e.Serial]
	if !busy {
		c = &chain[T]{serial: s, key: e.Serial}
		s.chains[c.key], e.Serial = c, c
		return false
	}
	e.Serial = c
	h := &held[T]{Entry: *e}
	if c.first == nil {
		c.first = h
	} else {
		c.last.next = h
	}
	c.last = h
	return true
}

// advance lets the next task of the key go. It need not nudge: its worker goes on to take a task or to leave, and both do.
func (c *chain[T]) advance() {
	s := c.serial
	s.mu.Lock()
	next := c.first
	if next == nil {
		delete(s.chains, c.key)
	} else {
		c.first = next.next
	}
	s.mu.Unlock()
	if next != nil {
		s.Front.Push(next.Entry)
	}
}

func (s *serial[T]) Rest(yield func(T)) {
	s.Front.Rest(yield)
	for _, c := range s.chains {
		for ; c.first != nil; c.first = c.first.next {
			yield(c.first.Item)
		}
	}
}
