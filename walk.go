package stride

import (
	"context"

	"github.com/stride-go/stride/internal/shape"
)

// Walk is [Each] for work that finds more work. It runs the roots and whatever
// tasks add, oldest first, and does not look for repeats.
//
// add never blocks. It may be called from any goroutine until its task returns,
// and panics after that. A try that has called it is not repeated after [Overloaded].
func Walk[T any](ctx context.Context, roots []T, fn func(ctx context.Context, item T, add func(T)) error, opts ...Option) error {
	need("Walk", "fn", fn != nil)
	return shape.Walk(ctx, configureFor[T, any]("Walk", joining|walks, opts), roots, fn)
}

// NewestFirst makes [Walk] start the newest item first. That goes depth first, so a wide tree needs little memory.
func NewestFirst() Option {
	return Option{name: "NewestFirst", needs: walks, apply: func(c *config) { c.NewestFirst = true }}
}
