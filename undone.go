package stride

import "reflect"

// OnSkip calls fn for each item that a call has taken but leaves undone,
// because of a failure, a cancellation, a panic or a break out of a [Stream].
// Use it to close a file or to requeue a message.
//
// Every item that a call takes ends in exactly one way: it succeeds, it fails
// (see [OnError]), it panics, or it goes to OnSkip. So OnSkip gets an item
// whose attempt was cancelled, every item of a slice that never started, and
// an item that a source yields too late to run.
//
// The functions given to OnError, OnSkip and [OnDrop] are called one at a time,
// before the call returns. T must be the type of the call's items. OnSkip does
// not apply to a [Pool] or [Do].
func OnSkip[T any](fn func(T)) Option {
	need("OnSkip", "fn", fn != nil)
	return Option{name: "OnSkip", needs: many, item: reflect.TypeFor[T](), apply: func(c *config) { c.OnSkip = untyped(fn) }}
}

// OnDrop calls fn for each successful result that your code never receives,
// because [Stream], [Pipe] or a [Sink] stopped early. Use it to close a result
// such as an open file.
//
// A result that was passed to a loop body, to yield or to emit has been
// received, whatever that code then returns. R must be the type of the call's
// results.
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
