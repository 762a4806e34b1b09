package stride

import (
	"context"

	"github.com/stride-go/stride/internal/call"
)

// Do runs a single operation with options such as [Timeout], [RetryIf] and
// [WithLimiter]:
//
//	err := stride.Do(ctx, ping, stride.Timeout(time.Second))
//
// It behaves like [Each] with one item, but calls fn on the caller's goroutine.
func Do(ctx context.Context, fn func(context.Context) error, opts ...Option) error {
	need("Do", "fn", fn != nil)
	return call.Do(ctx, configure("Do", ends, opts), fn)
}
