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
// By default it does not read ahead. So if it is stopped, at most one item has
// been taken from src and never run. [Buffer] and [PerKey] make it read ahead.
func Consume[T any](ctx context.Context, src Source[T], fn func(context.Context, T) error, opts ...Option) error {
	need("Consume", "src", src != nil)
	need("Consume", "fn", fn != nil)
	return shape.Consume(ctx, configureFor[T, any]("Consume", joining|buffers, fn, opts), src, fn)
}

// ConsumeByKey is like [Consume], but items with the same key, such as the
// events of one order, run one at a time and in the order of src. Each one ends
// before the next one starts, so data that belongs to one key needs no lock.
//
// An item that waits for an earlier one does not count against the limit. It
// does count against [Buffer], which is 1,024 by default. key is called once
// for each item, on the goroutine that runs src.
func ConsumeByKey[T any, K comparable](ctx context.Context, src Source[T], key func(T) K, fn func(context.Context, T) error, opts ...Option) error {
	need("ConsumeByKey", "src", src != nil)
	need("ConsumeByKey", "key", key != nil)
	need("ConsumeByKey", "fn", fn != nil)
	return shape.ConsumeByKey(ctx, configureFor[T, any]("ConsumeByKey", ends|many|buffers, fn, opts), src, key, fn)
}
