package stride

import (
	"context"

	"github.com/stride-go/stride/internal/shape"
)

// Each calls fn for every item, concurrently, and returns when all calls have.
// The package documentation says what errors, cancellation and panics do.
func Each[T any](ctx context.Context, items []T, fn func(context.Context, T) error, opts ...Option) error {
	need("Each", "fn", fn != nil)
	return shape.Each(ctx, configureFor[T, any]("Each", joining|whole, opts), items, fn)
}

// Map is [Each] with results. It returns len(items) of them in input order, also
// beside an error: what each task returned, and the zero value where none ran.
func Map[T, R any](ctx context.Context, items []T, fn func(context.Context, T) (R, error), opts ...Option) ([]R, error) {
	need("Map", "fn", fn != nil)
	return shape.Map(ctx, configureFor[T, R]("Map", joining|whole, opts), items, fn)
}

// These are for inlining; see internal/shape/slice.go.
var _, _ = Map[int, int], Stream[int, int]
