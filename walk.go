package stride

import (
	"context"

	"github.com/stride-go/stride/internal/shape"
)

// Walk is like [Each] for work that finds more work, such as a crawl. It calls
// fn for each root, and for every item that fn passes to add. The oldest item
// starts first, unless you give [NewestFirst]. An item that is added twice runs
// twice, so keep a set of the items seen if they can form a loop.
//
// add never blocks. It may be called from any goroutine until fn returns, and
// panics after that. An attempt that has called add is never retried, since
// that would add the same items again.
func Walk[T any](ctx context.Context, roots []T, fn func(ctx context.Context, item T, add func(T)) error, opts ...Option) error {
	need("Walk", "fn", fn != nil)
	return shape.Walk(ctx, configureFor[T, any]("Walk", joining|walks, fn, opts), roots, fn)
}

// NewestFirst makes [Walk] start the most recently added item first. The walk
// then goes depth first, so a wide tree needs little memory.
func NewestFirst() Option {
	return Option{name: "NewestFirst", needs: walks, apply: func(c *config) { c.NewestFirst = true }}
}
