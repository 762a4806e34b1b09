package keyed

import (
	"context"

	"github.com/stride-go/stride/internal/gate"
)

// Owns implements gate.Key. A task's context has the lease on its key's place under the key's Set.
func (e *Entry) Owns(contextKey any) bool { return contextKey == any(e.set) }

// Nest calls use, which uses e's gate g, on behalf of the try that ctx belongs to.
//
// That try may hold a place of another key, as before a redirect, and tries that wait for each other's
// keys would wait for ever. The last of them finds that a try of e is nesting too, and gives up its place meanwhile.
func (e *Entry) Nest(ctx context.Context, g *gate.Gate, use func() error) error {
	outer := gate.LeaseIn(ctx, e.set)
	if !outer.Live() || outer.Gate() == g {
		return use()
	}
	from := outer.Key().(*Entry)
	from.nesting.Add(1)
	defer from.nesting.Add(-1)
	if e.nesting.Load() > 0 && outer.Suspend() {
		defer outer.Resume(ctx) //nolint:errcheck // The work is done, and the task will see that ctx is.
	}
	return use()
}
