package stride

import (
	"context"

	"github.com/stride-go/stride/internal/gate"
)

// WithPriority returns a context whose work goes before that of a lower priority,
// when both wait for the same [Limiter]. Work of equal priority goes in the order in
// which it asked. The default is 0, and a priority may be negative.
//
//	err := store.Do(stride.WithPriority(ctx, 1), renewLock) // before the queued uploads
//
// It holds for [Do], for [Each] and the calls like it, for httplimit's Handler and
// Transport, and for everything that is nested in them. It interrupts nothing, and does
// not reorder the queue of a [Pool]. Work of a low priority waits for as long as there is
// enough of a higher one to fill the limit.
func WithPriority(ctx context.Context, priority int) context.Context {
	a := gate.AmbientIn(ctx)
	a.Priority = priority
	return a.Context(ctx)
}
