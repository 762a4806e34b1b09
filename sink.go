package stride

import (
	"context"

	"github.com/stride-go/stride/internal/shape"
)

// A Sink is [Stream] for code that pushes, such as an io.Writer that compresses blocks.
// Always call Close. To abandon a sink, cancel its context first.
//
// Every result before the first failing item is emitted. That error, or emit's, stops the sink, and
// every later call returns it. With [KeepGoing], failed items are left out and Close returns their
// joined error. A panic is raised by the next call, once, after the tasks have returned.
//
// A Sink must be made by [NewSink]. Its methods are safe for concurrent use, but not from fn or emit.
type Sink[T any] struct{ sink shape.Sink[T] }

// NewSink returns a sink that calls fn for each item, concurrently. emit gets the results in the order
// sent, one at a time, and without waiting for the next Send. [Buffer] and [Unordered] apply.
func NewSink[T, R any](ctx context.Context, fn func(context.Context, T) (R, error), emit func(R) error, opts ...Option) *Sink[T] {
	need("NewSink", "fn", fn != nil)
	need("NewSink", "emit", emit != nil)
	s := new(Sink[T])
	shape.StartSink(ctx, &s.sink, configureFor[T, R]("NewSink", joining|buffers|yields, opts), fn, emit, closedSink{})
	return s
}

// Send waits for room, and takes the item, which the caller must then leave alone. If Send returns an error
// it has not taken the item, and [OnSkip] does not see it.
// After Close that error matches [ErrClosed], unless another one has stopped the sink.
func (s *Sink[T]) Send(item T) error { return s.sink.Send(item) }

// Flush waits until all that was sent has been emitted.
func (s *Sink[T]) Flush() error { return s.sink.Flush() }

// Close flushes, and waits until the sink's goroutines have gone. It may be called again.
func (s *Sink[T]) Close() error { return s.sink.Close() }

type closedSink struct{}

func (closedSink) Error() string        { return "stride: sink is closed" }
func (closedSink) Is(target error) bool { return target == ErrClosed }
