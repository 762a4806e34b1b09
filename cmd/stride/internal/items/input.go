package items

import (
	"context"
	"io"
	"os"
)

// Open gives up when ctx is done, since opening a FIFO waits for its writer.
func Open(ctx context.Context, path string) (*os.File, error) {
	return abandonable(ctx, func() (*os.File, error) { return os.Open(path) })
}

// Interruptible returns a reader that fails when ctx is done. A read of standard input
// cannot be interrupted, so one in progress keeps its buffer until the process ends.
func Interruptible(ctx context.Context, r io.Reader) io.Reader { return interruptible{ctx, r} }

type interruptible struct {
	ctx context.Context
	r   io.Reader
}

func (i interruptible) Read(p []byte) (int, error) {
	return abandonable(i.ctx, func() (int, error) { return i.r.Read(p) })
}

func abandonable[T any](ctx context.Context, call func() (T, error)) (none T, _ error) {
	if ctx.Err() != nil {
		return none, context.Cause(ctx)
	}
	var result T
	ended := make(chan error, 1)
	go func() {
		var err error
		result, err = call()
		ended <- err
	}()
	select {
	case err := <-ended:
		return result, err
	case <-ctx.Done():
		return none, context.Cause(ctx)
	}
}
