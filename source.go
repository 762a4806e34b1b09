package stride

import (
	"context"
	"iter"
	"slices"
)

// A Source supplies items to [Consume], [ConsumeByKey], [Stream] and [Pipe].
// Make one with [FromChan], [FromSeq], [FromSeq2] or [FromSlice], or write your
// own.
//
// A source passes its items to yield, one at a time, and returns when it has no
// more, when yield returns false, or when ctx is done. If it blocks, it must
// stop blocking when ctx is done. It may run on another goroutine, ahead of the
// tasks, so an item must stay valid after yield returns.
//
// If a source returns an error, the input ends but nothing is cancelled. The
// items that it has supplied still run, and the call then returns the error,
// unless a task failed. So to stop a call gracefully, end its source.
type Source[T any] func(ctx context.Context, yield func(T) bool) error

// FromSlice returns a source of the items.
func FromSlice[T any](items []T) Source[T] { return FromSeq(slices.Values(items)) }

// FromSeq returns a source of the values of seq. It notices a cancellation only
// when seq yields or ends, so a seq that blocks holds up the call.
func FromSeq[T any](seq iter.Seq[T]) Source[T] {
	need("FromSeq", "seq", seq != nil)
	return func(ctx context.Context, yield func(T) bool) error {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		for item := range seq { // An item that has left seq is always offered, so that OnSkip sees it.
			if !yield(item) {
				break
			}
			if ctx.Err() != nil {
				return context.Cause(ctx)
			}
		}
		return nil
	}
}

// FromSeq2 is like [FromSeq] for a sequence of values and errors. The source
// ends at the first error, and returns it.
func FromSeq2[T any](seq iter.Seq2[T, error]) Source[T] {
	need("FromSeq2", "seq", seq != nil)
	return func(ctx context.Context, yield func(T) bool) error {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		for item, err := range seq {
			switch {
			case err != nil:
				return err
			case !yield(item):
				return nil
			case ctx.Err() != nil:
				return context.Cause(ctx)
			}
		}
		return nil
	}
}

// FromChan returns a source that receives from ch until it is closed.
func FromChan[T any](ch <-chan T) Source[T] {
	need("FromChan", "ch", ch != nil)
	return func(ctx context.Context, yield func(T) bool) error {
		for ctx.Err() == nil {
			select {
			case item, ok := <-ch:
				if !ok || !yield(item) {
					return nil
				}
			case <-ctx.Done():
			}
		}
		return context.Cause(ctx)
	}
}
