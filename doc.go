// Package stride runs work concurrently without a worker count.
//
//	pages, err := stride.Map(ctx, urls, fetch)
//
// It times the work as it runs and settles on the fewest workers that give about
// the highest rate of successes: one for each processor when the work computes,
// hundreds when it waits, and what a downstream can take when that saturates.
//
// A task is the work on one item: one call of fn, or several tries after
// [Overloaded]. A running try holds a place, and the limit is the number of places.
//
// # Calls that join
//
// [Each], [Map], [Walk], [Graph], [Consume], [ConsumeByKey], [Stream], [Pipe] and a [Sink]
// share these rules.
//
// When a call returns, its tasks, source and callbacks have returned, and all
// that they did happens before the return. No goroutine or timer is left.
//
// The first failure stops new tasks from starting, cancels the context of the
// running ones with that error as the cause, and is returned as it is.
// [KeepGoing] changes that.
//
// Once ctx is done no task starts, and if work is left undone the call returns
// context.Cause(ctx). A task whose error matches its context's error or cause is
// undone work, not a failure. A failure outranks the cause, and the cause outranks
// a source's error. A nil error always means that every item ran and succeeded.
//
// A panic in a task, a source or a callback cancels the call and outranks any
// error. After the join it is raised on the caller's goroutine as a [*PanicError].
// runtime.Goexit is passed on in the same way.
//
// Tasks get a context with the values and the deadline of ctx, and run with its
// pprof labels. They run on reused goroutines, so a task that locks its thread must
// unlock it, or the next tasks of that goroutine run on the locked thread.
//
// A task that returns [Overloaded] is tried again; see [Patience], [Timeout] and [RetryIf].
// For items that differ, see [Size], [Budget] and [PerKey].
//
// # Nesting
//
// A task may make calls of its own, given its context. On a shared [Limiter] it
// lends its place to one nested task at a time, so nesting never deadlocks.
// So does a source that yields from inside [Limiter.Do]. Nested work that lasts long
// lets other users of the limiter have a turn. If nothing then ends for a minute, they may be
// waiting for that work, and it goes on beside them, beyond the limit.
// Several limiters must be nested in one order, as locks are. Nested calls with
// no sizing option each learn a limit of their own under one common ceiling.
//
// Tasks that must run at the same time need [Workers], or a Limiter with a Min.
package stride
