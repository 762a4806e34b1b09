// Package catch contains what user code may do: panic, or end its goroutine.
package catch

import (
	"fmt"
	"runtime/debug"
)

// A PanicError is a recovered panic and the stack of the goroutine that raised it.
type PanicError struct {
	Value any    // what was passed to panic
	Stack []byte // as debug.Stack formats it
}

// Error shows the value and the stack.
func (p *PanicError) Error() string { return fmt.Sprintf("panic: %v\n\n%s", p.Value, p.Stack) }

// Unwrap returns Value if it is an error.
func (p *PanicError) Unwrap() error {
	err, _ := p.Value.(error)
	return err
}

// Wrap pairs what recover returned with the current stack, so it must be called
// by the deferred function. A value that is already wrapped keeps its first stack.
func Wrap(value any) *PanicError {
	if p, ok := value.(*PanicError); ok {
		return p
	}
	return &PanicError{Value: value, Stack: debug.Stack()}
}
