package stride

import "reflect"

// OnSkip calls fn for each item that a call has taken and leaves undone, after a failure, a
// cancellation, a break or a panic. There it can close a file or requeue a message.
//
// Each item that was taken ends in exactly one way: it succeeds, fails ([OnError]), panics, or
// goes to OnSkip. That includes a cancelled try, every item of a slice that never started, and
// the item for which a source's yield returned false.
//
// OnError, OnSkip and [OnDrop] are called one at a time, before the call returns. T must be
// the type of the call's items. It applies to neither a [Pool] nor [Do].
func OnSkip[T any](fn func(T)) Option {
	need("OnSkip", "fn", fn != nil)
	return Option{name: "OnSkip", needs: many, item: reflect.TypeFor[T](), apply: func(c *config) { c.OnSkip = untyped(fn) }}
}

// OnDrop calls fn for each result of a task that succeeded, if [Stream], [Pipe] or a [Sink] stops
// before it is consumed. A result that was passed to a loop body, yield or emit is consumed,
// whatever that returns. R must be the type of the call's results.
func OnDrop[R any](fn func(R)) Option {
	need("OnDrop", "fn", fn != nil)
	return Option{name: "OnDrop", needs: yields, result: reflect.TypeFor[R](), apply: func(c *config) { c.OnDrop = untyped(fn) }}
}

func untyped[T any](fn func(T)) func(any) {
	return func(v any) {
		typed, _ := v.(T) // It fails only for a nil interface.
		fn(typed)
	}
}
