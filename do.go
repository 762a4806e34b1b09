package stride

import (
	"context"

	"github.com/stride-go/stride/internal/call"
)

// Do is [Each] for one item, and calls fn on the caller's goroutine. It gives one
// operation the options of a job, such as [Timeout], [RetryIf] and [WithLimiter].
func Do(ctx context.Context, fn func(context.Context) error, opts ...Option) error {
	need("Do", "fn", fn != nil)
	return call.Do(ctx, configure("Do", ends, opts), fn)
}
