package call_test

import (
	"context"
	"errors"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stride-go/stride/internal/call"
	"github.com/stride-go/stride/internal/catch"
	"github.com/stride-go/stride/internal/engine"
	"github.com/stride-go/stride/internal/expect"
	"github.com/stride-go/stride/internal/retry"
)

func config(workers int) *engine.Config {
	return &engine.Config{Min: workers, Max: workers, Buffer: -1, ItemError: func(_ int, _ any, err error) error { return err }}
}

var errTask, errSource, errCause = errors.New("task"), errors.New("source"), errors.New("cause")

// fed is the least shape with a source. Its items are the errors of their tasks.
type fed struct {
	call.Call[error]
	engine.Intake[error]
}

func (f *fed) Run(_ context.Context, err error) error { return err }

func (f *fed) End(_ error, e *retry.Ending) {
	f.Release()
	if e != nil {
		f.Record(0, nil, e)
	}
}

func TestFailureOutranksTheCauseAndThatTheSourcesError(t *testing.T) {
	for _, c := range []struct{ task, cause, want error }{
		{nil, nil, errSource},
		{nil, errCause, errCause},
		{errTask, errCause, errTask},
	} {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithCancelCause(t.Context())
			defer cancel(nil)
			f := new(fed)
			f.Begin(ctx, config(1), f, -1)
			f.Open(&f.Engine, engine.FixedBuffer(0))
			call.Feed(&f.Call, &f.Intake, func(_ context.Context, yield func(error) bool) error {
				yield(c.task)
				time.Sleep(time.Second)
				if c.cause != nil {
					cancel(c.cause)
				}
				return errSource
			}, func(item call.Fed[error], _ engine.Traits) bool {
				f.Push(item.Value, engine.Traits{})
				return true
			})
			expect.Equal(t, "error", f.Complete(), c.want)
		})
	}
}

func TestDoTellsTheCallbacksOfARecoveredPanic(t *testing.T) {
	var reported error
	var last engine.Progress
	cfg := config(0)
	cfg.Recover, cfg.OnError, cfg.OnProgress = true, func(err error) { reported = err }, func(p engine.Progress) { last = p }
	err := call.Do(t.Context(), cfg, func(context.Context) error { panic(errTask) })
	if p, ok := err.(*catch.PanicError); !ok || p.Value != errTask {
		t.Errorf("got %v, want the panic", err)
	}
	expect.Equal(t, "reported", reported, err)
	expect.Equal(t, "progress", last, engine.Progress{Done: 1, Failed: 1, Total: 1, Limit: 1})
}

func TestBoundedFailuresKeepTheLowestIndexesAndCountTheRest(t *testing.T) {
	f := call.Failures{Bounded: true}
	expect.Equal(t, "without failures", f.Join(errSource), errSource)
	for i := 449; i >= 0; i-- {
		f.Add(i, errors.New(strconv.Itoa(i)))
	}
	err := f.Join(errSource)
	if text := err.Error(); !strings.HasPrefix(text, "0\n1\n") || !strings.HasSuffix(text, "\n99\nand 350 more failed\nsource") {
		t.Errorf("got %q", text)
	}
	expect.Equal(t, "errors wrapped", len(catch.Unwrap(err)), 101)
}
