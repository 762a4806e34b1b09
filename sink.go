package stride

import (
	"context"

	"github.com/stride-go/stride/internal/shape"
)

// A Sink is like [Stream] for code that pushes its items, such as an io.Writer
// that compresses blocks. Pass it items with Send, and always call Close. To
// abandon its work, cancel its context and then call Close.
//
// If an item fails, the results before it are still passed to emit. Then the
// sink stops, and its methods return that error from then on. An error from
// emit stops it in the same way. With [KeepGoing], failed items are left out,
// and Close returns their errors together.
//
// If a task or emit panics, the next method that is called waits for the
// running tasks and then panics with a [*PanicError]. That happens only once.
//
// A Sink must be made by [NewSink]. Its methods are safe for concurrent use,
// but must not be called from fn or emit.
type Sink[T any] struct{ sink shape.Sink[T] }

// NewSink returns a sink that calls fn for each item, concurrently, and passes
// the results to emit. emit gets them one at a time, in the order in which the
// items were sent, and without waiting for the next Send. The options include
// [Buffer] and [Unordered].
func NewSink[T, R any](ctx context.Context, fn func(context.Context, T) (R, error), emit func(R) error, opts ...Option) *Sink[T] {
	need("NewSink", "fn", fn != nil)
	need("NewSink", "emit", emit != nil)
	s := new(Sink[T])
	shape.StartSink(ctx, &s.sink, configureFor[T, R]("NewSink", joining|inOrder|buffers|yields, fn, opts), fn, emit, closedSink{})
	return s
}

// Send waits until the sink has room, and hands it the item. It may return
// before the item is used, so the caller must not change the item afterwards.
//
// If Send returns an error, the item still belongs to the caller, and [OnSkip]
// does not see it. After Close the error matches [ErrClosed], unless another
// error had stopped the sink.
func (s *Sink[T]) Send(item T) error { return s.sink.Send(item) }

// Flush waits until the results of all items sent so far have gone to emit.
func (s *Sink[T]) Flush() error { return s.sink.Flush() }

// Close flushes the sink, and waits until its goroutines have exited. It may be
// called more than once.
func (s *Sink[T]) Close() error { return s.sink.Close() }

type closedSink struct{}

func (closedSink) Error() string        { return "stride: sink is closed" }
func (closedSink) Is(target error) bool { return target == ErrClosed }
