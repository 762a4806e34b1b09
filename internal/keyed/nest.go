package keyed

import (
	"context"
	"slices"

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

// Nest calls use, which uses e's gate g under the given key, on behalf of the try that ctx belongs to.
//
// That try may hold places of other keys, as before a redirect, and tries that wait for each other's
// keys would wait for ever. The last of them finds that a try of e is nesting too, and gives up its places meanwhile.
func (e *Entry) Nest(ctx context.Context, g *gate.Gate, use func(gate.Key) error) error {
	outer := gate.LeaseIn(ctx, e.set)
	if outer == (gate.Lease{}) {
		return use(e)
	}
	_, around := unnest(outer)
	if outer.Live() && outer.Gate() == g { // It borrows that place.
		return use(&nested{e, around})
	}
	around = slices.DeleteFunc(append(slices.Clip(around), outer), func(l gate.Lease) bool { return !l.Live() })
	count := func(delta int32) {
		for _, l := range around {
			from, _ := unnest(l)
			from.nesting.Add(delta)
		}
	}
	count(1)
	defer count(-1)
	if e.nesting.Load() > 0 {
		defer gate.Suspend(around...).Resume(ctx) //nolint:errcheck // The work is done, and the task will see that ctx is.
	}
	return use(&nested{e, around})
}
