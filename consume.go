package stride

import (
	"context"

	"github.com/stride-go/stride/internal/shape"
)

// Consume is [Each] for the items of a source, which may never end. By default
// it does not read ahead: if it is stopped, at most one item has been taken from
// the source and never run. [Buffer] changes that.
func Consume[T any](ctx context.Context, src Source[T], fn func(context.Context, T) error, opts ...Option) error {
	need("Consume", "src", src != nil)
	need("Consume", "fn", fn != nil)
	return shape.Consume(ctx, configureFor[T, any]("Consume", joining|buffers, opts), src, fn)
}

// ConsumeByKey is like [Consume], but items with equal keys run one at a time, in
// source order, and each one's end happens before the next one's start. An item
// that waits for its key holds no place, but counts against [Buffer], which is
// 1,024 by default. key is called once for each item, on the source's goroutine.
func ConsumeByKey[T any, K comparable](ctx context.Context, src Source[T], key func(T) K, fn func(context.Context, T) error, opts ...Option) error {
	need("ConsumeByKey", "src", src != nil)
	need("ConsumeByKey", "key", key != nil)
	need("ConsumeByKey", "fn", fn != nil)
	return shape.ConsumeByKey(ctx, configureFor[T, any]("ConsumeByKey", ends|many|buffers, opts), src, key, fn)
}
