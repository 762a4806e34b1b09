package catch

import (
	"context"
	"errors"
	"runtime"
	"sync"
)

// ErrGoexit is the error of a task that called runtime.Goexit.
var ErrGoexit = errors.New("stride: task called runtime.Goexit")

// An Escape carries a panic or a Goexit from other goroutines to the caller's.
type Escape struct {
	Cancel context.CancelCauseFunc // stops those goroutines

	mu       sync.Mutex
	panicked *PanicError // the first
	exited   bool
}

// Abort records a panic, or a Goexit if p is nil, and cancels.
func (e *Escape) Abort(p *PanicError) {
	var cause error = p
	e.mu.Lock()
	if p == nil {
		e.exited, cause = true, ErrGoexit
	} else if e.panicked == nil {
		e.panicked = p
	}
	e.mu.Unlock()
	e.Cancel(cause)
}

// Aborted reports whether Abort has been called.
func (e *Escape) Aborted() bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.panicked != nil || e.exited
}

// Err is what was recorded, as an error. The other goroutines have been joined.
func (e *Escape) Err() error {
	switch {
	case e.panicked != nil:
		return e.panicked
	case e.exited:
		return ErrGoexit
	}
	return nil
}

// Guard calls the user's fn, and aborts if it does not return.
func (e *Escape) Guard(fn func()) {
	returned := false
	defer func() {
		if value := recover(); value != nil {
			e.Abort(Wrap(value))
		} else if !returned {
			e.Abort(nil)
		}
	}()
	fn()
	returned = true
}

// Apart is Guard on a goroutine of its own, so that the caller's outlives a Goexit.
func (e *Escape) Apart(fn func()) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		e.Guard(fn)
	}()
	<-done
}

// Raise repeats what was recorded. The other goroutines have been joined.
func (e *Escape) Raise() {
	if e.panicked != nil {
		panic(e.panicked)
	}
	if e.exited {
		runtime.Goexit()
	}
}
