package stride

import (
	"context"
	"iter"

	"github.com/stride-go/stride/internal/call"
	"github.com/stride-go/stride/internal/shape"
)

// Stream is [Map] for a source, holding a bounded number of items. It does nothing until it is
// ranged over, and starts afresh each time.
//
// It yields what a sequential loop would: every result before the first failing
// item, in order, then that failure, then nothing. So a failure stops only later
// items, and cancels them when the loop reaches it. After a cancellation come the
// results up to the first gap, then the cause. With [Unordered], "before" means in
// order of finishing. With [KeepGoing], each failure comes as an [*ItemError].
//
// A result is yielded as soon as its turn has come, even while the source blocks.
// The loop body runs on the ranging goroutine and holds no place. However the
// range ends, the tasks and the source have been cancelled and have returned.
func Stream[T, R any](ctx context.Context, src Source[T], fn func(context.Context, T) (R, error), opts ...Option) iter.Seq2[R, error] {
	cfg := configureStream("Stream", src, fn, opts)
	return func(yield func(R, error) bool) {
		if last, err := shape.Stream(ctx, cfg, src, fn, yield); err != nil {
			yield(last, err)
		}
	}
}

// Pipe is [Stream] as a stage of a pipeline: a source of the results, with a limit
// of its own. It ends with the first failure. With [KeepGoing] it leaves failed
// items out, and ends with their joined error.
func Pipe[T, R any](src Source[T], fn func(context.Context, T) (R, error), opts ...Option) Source[R] {
	cfg := configureStream("Pipe", src, fn, opts)
	return func(ctx context.Context, yield func(R) bool) error {
		failed := call.Failures{Bounded: true}
		_, err := shape.Stream(ctx, cfg, src, fn, func(result R, err error) bool {
			if e, ok := err.(*ItemError); ok {
				failed.Add(e.Index, e)
				return true
			}
			return yield(result)
		})
		return failed.Join(err)
	}
}

func configureStream[T, R any](name string, src Source[T], fn func(context.Context, T) (R, error), opts []Option) *config {
	need(name, "src", src != nil)
	need(name, "fn", fn != nil)
	return configureFor[T, R](name, joining|buffers|yields, opts)
}
