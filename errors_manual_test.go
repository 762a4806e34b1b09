package stride_test

import (
	"context"
	"errors"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stride-go/stride"
	"github.com/stride-go/stride/internal/doctest"
)

func TestSamplesAboutErrorsAreThisCodeAndLoseNothing(t *testing.T) {
	if err := doctest.Check("docs/errors.md", "errors_manual_test.go"); err != nil {
		t.Error(err)
	}
	for first, sample := range map[error]func(context.Context, []string, inserter) error{
		syscall.ECONNREFUSED: insertThroughRefusals, context.DeadlineExceeded: insertThroughTimeouts, stride.ErrOverloaded: insertInAPool,
	} {
		synctest.Test(t, func(t *testing.T) {
			var tries atomic.Int64
			err := sample(t.Context(), []string{"a", "b"}, func(context.Context, string) error {
				if tries.Add(1) == 1 {
					return first
				}
				return nil
			})
			if err != nil || tries.Load() != 3 {
				t.Errorf("after %v: got %v and %d tries, want nil and 3", first, err, tries.Load())
			}
		})
	}
}

type inserter = func(context.Context, string) error

func insertThroughRefusals(ctx context.Context, rows []string, insert inserter) error {
	err := stride.Each(ctx, rows, func(ctx context.Context, row string) error {
		err := insert(ctx, row)
		if errors.Is(err, syscall.ECONNREFUSED) {
			return stride.Overloaded(err, 0)
		}
		return err
	})
	return err
}

func insertThroughTimeouts(ctx context.Context, rows []string, insert inserter) error {
	err := stride.Each(ctx, rows, insert,
		stride.Timeout(5*time.Second),
		stride.RetryIf(func(err error) bool { return errors.Is(err, context.DeadlineExceeded) }))
	return err
}

func insertInAPool(ctx context.Context, rows []string, insert inserter) (err error) {
	pool := stride.NewPool(stride.Patience(10 * time.Minute))
	for _, row := range rows {
		err = errors.Join(err, pool.Submit(ctx, func(ctx context.Context) error { return insert(ctx, row) }))
	}
	return errors.Join(err, pool.Shutdown(ctx))
}
