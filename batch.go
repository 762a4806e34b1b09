package stride

import (
	"context"
	"fmt"
	"time"

	"github.com/stride-go/stride/internal/shape"
)

// Batch returns a source that groups the items of src into slices of the given
// size, as for a bulk insert. Each slice is new, and the receiver may keep it.
//
// A shorter slice is sent once its first item has waited for maxWait. If
// maxWait is 0, there is no such time limit. When src ends, the remaining items
// are sent before any error of src, even if the call is stopping. If it has
// stopped, an item that src was just handing over goes to [OnSkip], in a slice of its own.
//
// Batch panics if size is less than 1 or maxWait is negative.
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
