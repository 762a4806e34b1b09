// Package stride runs work concurrently without a worker count.
//
//	pages, err := stride.Map(ctx, urls, fetch)
//
// This calls fetch for every URL and returns the pages in the order of the
// URLs. stride times the calls as they run, and settles on the fewest at once
// that give about the highest rate of successes. That is one for each processor
// if the work only computes, and up to hundreds if it waits for a server that
// can keep up.
//
// Start with [Each] or [Map] for a slice, [Consume] or [Stream] for input that
// arrives over time, and [Pool] for work in the background. Options add
// timeouts ([Timeout]), retries ([RetryIf]), a bound on memory ([Budget]) and a
// limit for each host ([PerKey]). docs/guide.md, in this module, introduces
// them by example, and docs/services.md has what a server needs: [WithPriority],
// [Limiter.TryDo], [KeyedLimiter] and [Blocking].
//
// # Terms
//
//   - An item is one piece of input, such as a URL.
//   - A task is the work on one item.
//   - An attempt is one call of your function. A task makes one attempt, or
//     several if it is retried.
//   - The limit is how many attempts may run at once. stride adjusts it as the
//     work goes on, up to a ceiling. The default ceiling of one call is 256, or
//     4 × GOMAXPROCS if that is more, or less if few files may be open. A call starts
//     at the limit that the last call with the same function found.
//   - The server is whatever the tasks wait for, such as a web service, a
//     database or a disk.
//
// # Errors, cancellation and panics
//
// These rules hold for [Each], [Map], [Walk], [Graph], [Consume],
// [ConsumeByKey], [Stream], [Pipe] and a [Sink]. A [Pool] has its own.
//
// A nil error always means that every item ran and succeeded.
//
// When a task fails, no more tasks start. The context of the running ones is
// cancelled, with that error as its cause, and the call returns the error
// unchanged. Use [KeepGoing] to run the other items anyway.
//
// When ctx is cancelled or its deadline passes, no more tasks start. If that
// leaves work undone, the call returns context.Cause(ctx). A task that returns
// its context's error or cause, wrapped or not, counts as undone and not as
// failed.
//
// When a task, a [Source] or a callback panics, the call is cancelled. It waits
// for the running tasks, and then panics on the caller's goroutine with a
// [*PanicError]. runtime.Goexit is passed on in the same way. Use [Recover] to
// turn a task's panic into an error instead.
//
// If several of these happen, the call reports a panic first, then a task's
// failure, then the cancellation, and last a source's error.
//
// However a call ends, its tasks, source and callbacks have returned before it
// does, so you can read what they wrote without a lock. It leaves no goroutine
// or timer behind.
//
// # Contexts and goroutines
//
// A task's context has the values and the deadline of ctx, and the task runs
// with ctx's pprof labels. Tasks run on reused goroutines. So a task that calls
// runtime.LockOSThread must unlock the thread, or later tasks will run on it.
//
// Do not assume that two tasks run at the same time. If tasks wait for one
// another, wait inside [Blocking], or use [Workers] or a [Limiter] whose [Bounds] have a Min.
//
// # Nested calls
//
// A task may call stride itself, if it passes on the context that it was given:
//
//	err := stride.Each(ctx, albums, func(ctx context.Context, a Album) error {
//		return stride.Each(ctx, a.Photos, upload)
//	})
//
// By default each of these calls finds a limit of its own, and they share one
// ceiling. To give them one limit, share a [Limiter], whose documentation
// explains why that does not deadlock.
package stride
