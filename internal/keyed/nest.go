package keyed

import (
	"context"
	"slices"
	"sync"

	"github.com/stride-go/stride/internal/gate"
)

// Owns implements gate.Key. A task's context has the lease on its key's place under the key's Set.
func (e *Entry) Owns(contextKey any) bool { return contextKey == any(e.set) }

// nested is the gate.Key of a try that runs within tries of other keys.
type nested struct {
	*Entry
	around []gate.Lease // outermost first
}

// unnest returns the key of l's try, and the tries around it.
func unnest(l gate.Lease) (*Entry, []gate.Lease) {
	if n, ok := l.Key().(*nested); ok {
		return n.Entry, n.around
	}
	return l.Key().(*Entry), nil
}

// A Nest is a use of a Set's keys on behalf of a try that holds places of other keys, as before a redirect. Tries that
// wait for each other's keys would wait for ever. The last of them finds that a try of the key that it asks for is
// nesting too, and gives up its places until End. A nil Nest is a use by no such try.
type Nest struct {
	ctx          context.Context
	outer        gate.Lease
	around, held []gate.Lease // the tries around outer, and those of them and of it that are running

	mu        sync.Mutex
	nesting   bool // it is counted for the keys of held
	suspended gate.Suspension
}

// Nest begins a use of s by the try that ctx belongs to, if any.
func (s *Set) Nest(ctx context.Context) *Nest {
	outer := gate.LeaseIn(ctx, s)
	if outer == (gate.Lease{}) {
		return nil
	}
	_, around := unnest(outer)
	held := slices.DeleteFunc(append(slices.Clip(around), outer), func(l gate.Lease) bool { return !l.Live() })
	return &Nest{ctx: ctx, outer: outer, around: around, held: held}
}

// Key must be called before e's gate g is used, and returns the key to use it under.
func (n *Nest) Key(e *Entry, g *gate.Gate) gate.Key {
	switch {
	case n == nil:
		return e
	case n.outer.Live() && n.outer.Gate() == g: // It borrows that place.
		return &nested{e, n.around}
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	if !n.nesting {
		n.nesting = true
		n.count(1)
	}
	if n.suspended == nil && e.nesting.Load() > 0 {
		n.suspended = gate.Suspend(n.held...)
	}
	return &nested{e, n.held}
}

// End follows the last try, and waits for the places that were given up.
func (n *Nest) End() {
	if n != nil && n.nesting {
		_ = n.suspended.Resume(n.ctx) // The work is done, and the task will see that its context is.
		n.count(-1)
	}
}

func (n *Nest) count(delta int32) {
	for _, l := range n.held {
		from, _ := unnest(l)
		from.nesting.Add(delta)
	}
}
