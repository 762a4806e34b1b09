package share

import (
	"runtime"

	"github.com/stride-go/stride/internal/catch"
)

// WrapPanic is deferred around a user's function that runs outside a job, so
// that a panic looks the same at every size.
func WrapPanic() {
	if v := recover(); v != nil {
		panic(catch.Wrap(v))
	}
}

// abort stops the job after a task has panicked with v or, if v is nil, called
// Goexit. The caller's own Goexit carries on by itself.
func (j *job) abort(v any, helper bool) {
	j.failed.Store(true)
	j.mu.Lock()
	defer j.mu.Unlock()
	if v == nil {
		j.exited = j.exited || helper
	} else if j.panic == nil {
		j.panic = catch.Wrap(v)
	}
}

// join waits for the helpers that have begun, then passes on a panic or Goexit.
func (j *job) join() {
	spin(func() bool { return j.working.Load() == 0 }) // The helpers are mostly in their last chunks.
	j.mu.Lock()
	j.joining.Store(true)
	if j.retry != nil {
		j.retry.Stop()
	}
	if late := j.hired.Load() - j.working.Load(); late > 0 {
		j.dismissed = late
		idle.Add(late)
	}
	if j.working.Load() > 0 {
		j.joined = make(chan struct{})
	}
	j.mu.Unlock()
	if j.joined != nil {
		idle.Add(1)
		<-j.joined
		idle.Add(-1)
	}
	if j.panic != nil {
		panic(j.panic)
	}
	if j.exited {
		runtime.Goexit()
	}
}
