package stride

import (
	"context"
	"iter"

	"github.com/stride-go/stride/internal/call"
	"github.com/stride-go/stride/internal/shape"
)

// Stream calls fn for every item of src, concurrently, and yields the results
// in the order of the items. Unlike [Map], it holds only a bounded number of
// items at a time; see [Buffer].
//
//	for page, err := range stride.Stream(ctx, stride.FromChan(urls), fetch) {
//		if err != nil {
//			return err
//		}
//		fmt.Println(page)
//	}
//
// The work starts when the loop does, and a second loop starts it afresh. A
// result is yielded as soon as it and those before it are ready, even while src
// blocks. The loop body runs on your goroutine, and does not count against the
// limit. However the loop ends, the tasks and src are cancelled and have
// returned before the code after it runs.
//
// If an item fails, the loop sees what a sequential one would: every result
// before that item, then its error, and nothing more. So a failure stops only
// later items, and those that are running are cancelled when the loop reaches
// the error. With [Unordered], "before" means in order of finishing. With
// [KeepGoing], each failure is yielded as an [*ItemError] and the loop goes on.
//
// If ctx is cancelled, the loop sees the results up to the first missing one,
// and then context.Cause(ctx).
func Stream[T, R any](ctx context.Context, src Source[T], fn func(context.Context, T) (R, error), opts ...Option) iter.Seq2[R, error] {
	cfg := configureStream("Stream", src, fn, opts)
	return func(yield func(R, error) bool) {
		if last, err := shape.Stream(ctx, cfg, src, fn, yield); err != nil {
			yield(last, err)
		}
	}
}

// Pipe is like [Stream], but returns the results as a [Source], to feed the
// next stage of a pipeline. Each stage finds a limit of its own:
//
//	pages := stride.Pipe(urls, fetch)
//	err := stride.Consume(ctx, pages, store)
//
// The source ends at the first failure, and returns its error. With [KeepGoing]
// it leaves the failed items out, and returns their errors together at the end.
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
	return configureFor[T, R](name, joining|inOrder|buffers|yields, fn, opts)
}
