package stride

import (
	"context"

	"github.com/stride-go/stride/internal/shape"
)

// Each calls fn for every item, concurrently, and waits for those calls to
// return:
//
//	err := stride.Each(ctx, users, sendMail)
//
// The first failure stops the work, and Each returns that error. The package
// documentation has the full rules for errors, cancellation and panics.
func Each[T any](ctx context.Context, items []T, fn func(context.Context, T) error, opts ...Option) error {
	need("Each", "fn", fn != nil)
	return shape.Each(ctx, configureFor[T, any]("Each", joining|inOrder|whole, fn, opts), items, fn)
}

// Map is like [Each], but also returns what fn returned for each item, in the
// order of the items.
//
// The slice always has len(items) elements, even when there is an error. An
// item that never ran has the zero value.
func Map[T, R any](ctx context.Context, items []T, fn func(context.Context, T) (R, error), opts ...Option) ([]R, error) {
	need("Map", "fn", fn != nil)
	return shape.Map(ctx, configureFor[T, R]("Map", joining|inOrder|whole, fn, opts), items, fn)
}

// These are for inlining; see internal/shape/slice.go.
var _, _ = Map[int, int], Stream[int, int]
