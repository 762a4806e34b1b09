package stride

import (
	"context"
	"fmt"
	"time"

	"github.com/stride-go/stride/internal/shape"
)

// Batch returns a source of the items of src in slices of the given size. A part
// batch goes when its first item has waited for maxWait, or never if that is 0,
// and at the end of src, before its error, even if the call is stopping.
// Each slice is new, and the receiver's.
func Batch[T any](src Source[T], size int, maxWait time.Duration) Source[[]T] {
	need("Batch", "src", src != nil)
	if size < 1 {
		panic(fmt.Sprintf("stride: Batch: size is less than 1: %d", size))
	}
	if maxWait < 0 {
		panic(fmt.Sprintf("stride: Batch: maxWait is negative: %v", maxWait))
	}
	return func(ctx context.Context, yield func([]T) bool) error {
		return shape.Batch(ctx, src, size, maxWait, yield)
	}
}
