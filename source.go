package stride

import (
	"context"
	"iter"
	"slices"
)

// A Source gives items to yield, one at a time, until it has no more, yield
// returns false or ctx is done. One that blocks must unblock itself when ctx is done.
//
// It may run on another goroutine, ahead of the tasks, so an item must stay valid
// after yield returns. Its error ends the input and cancels nothing: the items
// that it gave still run, and the error is reported after them unless a task
// failed. To stop a call gracefully, end its source.
type Source[T any] func(ctx context.Context, yield func(T) bool) error

// FromSlice returns a source of the items.
func FromSlice[T any](items []T) Source[T] { return FromSeq(slices.Values(items)) }

// FromSeq returns a source of the values of seq, which cannot be interrupted
// between two of them.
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

// FromSeq2 is like [FromSeq], but ends at the first error, and with it.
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
