// Package keyed keeps a gate for each key that is in use, or lately was. It has no
// timer: later uses drop the stale ones.
package keyed

import (
	"container/list"
	"iter"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/stride-go/stride/internal/gate"
)

const (
	// An idle key keeps all that was learned while it is among the mostFresh that were last in use. Then it
	// keeps its limit and its refusals, until it has been idle for ForgetAfter or MostIdle others are newer.
	mostFresh, MostIdle = 64, 16 << 10
	// ForgetAfter is how long net/http keeps an idle connection. A key is not idle during a pause.
	ForgetAfter = 90 * time.Second
)

// A Set is the gates of some keys. The zero value is empty.
type Set struct {
	mu          sync.Mutex // is taken before any gate's
	byKey       map[any]*Entry
	fresh, idle list.List // of the entries with no user, longest idle first
}

// An Entry is one key of a Set.
type Entry struct {
	set  *Set
	key  any
	once sync.Mutex // is held while the gate is made, which runs the user's code
	gate atomic.Pointer[gate.Gate]

	nesting atomic.Int32 // its tries that are using another key of the set

	// These are guarded by set.mu.
	users int
	in    *list.List // nil unless users is 0
	at    *list.Element
	since time.Time
}

// unequal stands for the keys that do not equal themselves, such as NaN.
type unequal struct{}

// Name returns key as a map can find it again.
func Name(key any) any {
	if same := key; same != key {
		return unequal{}
	}
	return key
}

// Enter returns the key's entry, which is kept until a matching call of Leave.
func (s *Set) Enter(key any) *Entry {
	name := Name(key)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.forget()
	e := s.byKey[name]
	if e == nil {
		if s.byKey == nil {
			s.byKey = map[any]*Entry{}
		}
		e = &Entry{set: s, key: key}
		s.byKey[name] = e
	}
	e.users++
	e.file(nil)
	return e
}

// Gate returns the key's gate. The first time, it asks newGate for one, unless that is nil. A nil result means the default.
func (e *Entry) Gate(newGate func(key any) *gate.Gate) *gate.Gate {
	if g := e.gate.Load(); g != nil {
		return g
	}
	e.once.Lock()
	defer e.once.Unlock()
	g := e.gate.Load()
	if g == nil && newGate != nil {
		g = newGate(e.key)
	}
	if g == nil {
		g = gate.ForKey()
	}
	e.gate.Store(g)
	return g
}

// Leave undoes Enter.
func (e *Entry) Leave() {
	s := e.set
	s.mu.Lock()
	defer s.mu.Unlock()
	e.users--
	if e.users > 0 {
		return
	}
	e.since = time.Now()
	e.file(&s.fresh)
	if s.fresh.Len() > mostFresh {
		oldest := s.fresh.Front().Value.(*Entry)
		oldest.file(&s.idle)
		if g := oldest.gate.Load(); g != nil {
			g.Rest()
		}
	}
}

func (e *Entry) file(in *list.List) {
	if e.in != nil {
		e.in.Remove(e.at)
	}
	e.in, e.at = in, nil
	if in != nil {
		e.at = in.PushBack(e)
	}
}

func (s *Set) forget() {
	for _, entries := range [...]*list.List{&s.idle, &s.fresh} {
		for n := entries.Len(); n > 0; n-- {
			e, crowded := entries.Front().Value.(*Entry), entries.Len() > MostIdle
			if !crowded && time.Since(e.since) < ForgetAfter {
				break
			}
			if g := e.gate.Load(); !crowded && g != nil && g.Paused() {
				e.since = time.Now()
				e.file(entries)
				continue
			}
			e.file(nil)
			delete(s.byKey, Name(e.key))
		}
	}
}

// All yields the keys that have a gate, as they were when the loop began.
func (s *Set) All() iter.Seq2[any, *gate.Gate] {
	return func(yield func(any, *gate.Gate) bool) {
		s.mu.Lock()
		s.forget()
		entries := slices.Collect(maps.Values(s.byKey))
		s.mu.Unlock()
		for _, e := range entries {
			if g := e.gate.Load(); g != nil && !yield(e.key, g) {
				return
			}
		}
	}
}
