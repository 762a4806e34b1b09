package pool_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stride-go/stride/internal/engine"
	"github.com/stride-go/stride/internal/expect"
	"github.com/stride-go/stride/internal/pool"
)

var errCause = errors.New("cause")

func open(workers, buffer int) *pool.Pool {
	p := new(pool.Pool)
	p.Init(&engine.Config{Min: workers, Max: workers, Buffer: buffer})
	return p
}

func async(ctx context.Context, p *pool.Pool, fn func(context.Context) (int, error)) *pool.Future[int] {
	f := new(pool.Future[int])
	f.Start(ctx, p, fn)
	return f
}

func second(context.Context) error { time.Sleep(time.Second); return nil }

func untilDone(ctx context.Context) (int, error) { <-ctx.Done(); return 0, context.Cause(ctx) }

func TestSubmitFindsRoomWaitsForItOrIsRefused(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p, ctx, start := open(1, 0), t.Context(), time.Now()
		expect.Equal(t, "with room", p.Submit(ctx, second, false), nil)
		expect.Equal(t, "when full", p.Submit(ctx, second, false), pool.ErrFull)
		expect.Equal(t, "waiting", p.Submit(ctx, second, true), nil)
		expect.Equal(t, "Shutdown", p.Shutdown(ctx), nil)
		expect.Equal(t, "took", time.Since(start), 2*time.Second)
		expect.Equal(t, "when closed", p.Submit(ctx, second, true), pool.ErrClosed)
		expect.Equal(t, "succeeded", p.Stats().Succeeded, 2)
	})
}

// Tasks without values get their contexts from blocks, so this runs through several.
func TestOnlyTheRunningTasksContextGoesPastTheBuffer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p, left := open(1, 0), 1000
		var previous context.Context
		var next func(context.Context) error
		next = func(ctx context.Context) error {
			if previous != nil {
				expect.Equal(t, "with the last task's context", p.Submit(previous, second, true), pool.ErrClosed)
			} else {
				time.Sleep(time.Second) // Shutdown begins meanwhile.
			}
			previous, left = ctx, left-1
			if left > 0 {
				expect.Equal(t, "with its own", p.Submit(ctx, next, true), nil)
			}
			return nil
		}
		expect.Equal(t, "Submit", p.Submit(context.Background(), next, true), nil)
		expect.Equal(t, "Shutdown", p.Shutdown(t.Context()), nil)
		expect.Equal(t, "tasks left", left, 0)
	})
}

func TestFuturesThatShareAContextAllHearOfItsEndOrThePools(t *testing.T) {
	for _, forced := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			p := open(3, 0)
			ctx, cancel := context.WithCancelCause(t.Context())
			defer cancel(nil)
			futures := []*pool.Future[int]{async(ctx, p, untilDone), async(ctx, p, untilDone)}
			async(ctx, p, func(context.Context) (int, error) { return 0, nil }) // Its end must not cut the others off.
			synctest.Wait()
			if forced {
				over, end := context.WithCancelCause(t.Context())
				end(errCause)
				expect.Equal(t, "forced Shutdown", p.Shutdown(over), errCause)
			} else {
				cancel(errCause)
			}
			for _, f := range futures {
				_, err := f.Wait(t.Context())
				expect.Equal(t, "Wait", err, errCause)
			}
			expect.Equal(t, "Shutdown", p.Shutdown(t.Context()), nil)
		})
	}
}

func TestFuturesNestInOnePlace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := open(1, 0)
		var depth func(n int) func(context.Context) (int, error)
		depth = func(n int) func(context.Context) (int, error) {
			return func(ctx context.Context) (int, error) {
				if n == 0 {
					return 0, nil
				}
				below, err := async(ctx, p, depth(n-1)).Wait(ctx)
				return below + 1, err
			}
		}
		got, err := async(t.Context(), p, depth(50)).Wait(t.Context())
		expect.Equal(t, "depth", got, 50)
		expect.Equal(t, "error", err, nil)
		expect.Equal(t, "Shutdown", p.Shutdown(t.Context()), nil)
	})
}
