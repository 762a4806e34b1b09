// Package par runs loops, reductions and sorts on every processor, when that pays.
//
// It is for functions that compute and never wait; package stride is for those
// that do. There is no context, option or grain size. A call starts on the
// caller's goroutine and times its own progress, so a hundred cheap items stay
// there and two heavy ones run side by side.
//
// Every function returns when its work is done, and that work happens before
// the return. The functions passed to it may run on several goroutines at once,
// in any order, or one after another: none may wait for another.
//
// Calls may nest and run concurrently. They share one budget of helper
// goroutines, about one for each processor, and keep none between calls: a
// helper that runs out of work ends within about 20 µs.
//
// A panic stops further work. Once the work under way has ended, it is raised
// on the caller's goroutine as a [*PanicError]. [runtime.Goexit] is passed on in
// the same way. A nil function panics at once.
package par

import "github.com/stride-go/stride/internal/catch"

// A PanicError is a panic in a function passed to this package: Value is what
// was passed to panic, and Stack is the stack of the goroutine that raised it.
// It is the same type as stride.PanicError, and is never wrapped twice.
type PanicError = catch.PanicError

// need panics with "par: nil " + what unless present.
func need(present bool, what string) {
	if !present {
		panic("par: nil " + what)
	}
}
