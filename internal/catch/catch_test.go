package catch_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"strings"
	"testing"

	"github.com/stride-go/stride/internal/catch"
)

// apart calls fn on another goroutine, and tells how it ended.
func apart(fn func()) (returned bool, panicked any) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer func() { panicked = recover() }()
		fn()
		returned = true
	}()
	<-done
	return returned, panicked
}

func explode() { panic(io.EOF) }

func guardAll(fns ...func()) (*catch.Escape, context.Context) {
	ctx, cancel := context.WithCancelCause(context.Background())
	e := &catch.Escape{Cancel: cancel}
	for _, fn := range fns {
		apart(func() { e.Guard(fn) })
	}
	return e, ctx
}

func TestReturnAbortsNothing(t *testing.T) {
	e, ctx := guardAll(func() {})
	if returned, _ := apart(e.Raise); !returned || e.Aborted() || ctx.Err() != nil {
		t.Errorf("Raise returned: %v, Aborted: %v, context: %v", returned, e.Aborted(), ctx.Err())
	}
}

func TestGoexitCancelsAndIsPassedOn(t *testing.T) {
	e, ctx := guardAll(runtime.Goexit)
	if returned, panicked := apart(e.Raise); returned || panicked != nil || context.Cause(ctx) != catch.ErrGoexit {
		t.Errorf("Raise returned: %v, panicked: %v, cause: %v", returned, panicked, context.Cause(ctx))
	}
}

func TestFirstPanicOutranksTheRestAndIsWrappedOnce(t *testing.T) {
	inner, _ := guardAll(runtime.Goexit, explode, func() { panic("later") })
	outer, ctx := guardAll(inner.Raise)
	_, panicked := apart(outer.Raise)
	p, ok := panicked.(*catch.PanicError)
	if !ok || p.Value != io.EOF || !strings.Contains(p.Error(), "explode") {
		t.Fatalf("got %v, want the panic of explode with its stack", panicked)
	}
	if cause := context.Cause(ctx); !errors.Is(cause, io.EOF) {
		t.Errorf("the cause is %v", cause)
	}
}

type wrapper struct{ inner error }

func (w *wrapper) Error() string { return "wrapper" }
func (w *wrapper) Unwrap() error { return w.inner }

func TestErrorWhoseMethodsPanicWrapsNothing(t *testing.T) {
	for _, c := range []struct {
		err   error
		is    bool
		wraps int
	}{
		{(*wrapper)(nil), false, 0},
		{fmt.Errorf("%w", (*wrapper)(nil)), false, 1},
		{&wrapper{io.EOF}, true, 1},
		{errors.Join(io.ErrClosedPipe, io.EOF), true, 2},
	} {
		if is, wraps := catch.Is(c.err, io.EOF), len(catch.Unwrap(c.err)); is != c.is || wraps != c.wraps {
			t.Errorf("%T: Is gives %v and it wraps %d, want %v and %d", c.err, is, wraps, c.is, c.wraps)
		}
	}
}
