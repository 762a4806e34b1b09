package stride

import (
	"context"

	"github.com/stride-go/stride/internal/shape"
)

// Consume calls fn for every item of src, concurrently. It is [Each] for input
// that is too large for a slice or that never ends, such as a channel:
//
//	err := stride.Consume(ctx, stride.FromChan(jobs), handle)
//
// By default it asks src for an item only when that can start, so a work queue
// keeps its order, and a call that is stopped has taken at most one item that never
// runs. [Buffer], [PerKey], [WithKeyedLimiter] and [SerialBy] make it read ahead.
func Consume[T any](ctx context.Context, src Source[T], fn func(context.Context, T) error, opts ...Option) error {
	need("Consume", "src", src != nil)
	need("Consume", "fn", fn != nil)
	return shape.Consume(ctx, configureFor[T, any]("Consume", joining|inOrder|buffers, fn, opts), src, fn)
}

// ConsumeByKey is [Consume] with [SerialBy]: items with the same key run one at a
// time and in the order of src.
func ConsumeByKey[T any, K comparable](ctx context.Context, src Source[T], key func(T) K, fn func(context.Context, T) error, opts ...Option) error {
	need("ConsumeByKey", "src", src != nil)
	need("ConsumeByKey", "key", key != nil)
	need("ConsumeByKey", "fn", fn != nil)
	cfg := configureFor[T, any]("ConsumeByKey", joining|buffers, fn, opts)
	SerialBy(key).apply(cfg)
	return shape.Consume(ctx, cfg, src, fn)
}
