package engine

import (
	"context"
	"errors"
	"time"

	"github.com/stride-go/stride/internal/gate"
	"github.com/stride-go/stride/internal/retry"
	"github.com/stride-go/stride/internal/wake"
)

// ErrSkipped is what a Shape's Run returns for a task that is no longer wanted.
var ErrSkipped = errors.New("stride: task skipped")

// try makes one try in p: it awaits Rate, and calls fn under Timeout. stop
// is done once no task may start.
func (c *Config) try(ctx, stop context.Context, p *gate.Place, fn func(context.Context) error) retry.Ending {
	if c.Rate != nil && p.Unsent == nil {
		switch err := c.awaitRate(ctx, p); {
		case stop.Err() != nil:
			return c.read(ctx, ErrSkipped)
		case ctx.Err() != nil: // A pool that is forced to shut down still runs its tasks.
		case err != nil:
			return c.read(ctx, retry.Last(err))
		}
	}
	if p.Unsent != nil {
		return retry.Ending{Outcome: retry.Unsent, Err: p.Unsent}
	}
	if c.Timeout == 0 {
		return c.read(ctx, fn(ctx))
	}
	timed, cancel := context.WithTimeout(ctx, c.Timeout)
	defer cancel()
	e := c.read(ctx, fn(timed))
	e.Late = e.Late || e.Outcome == retry.Transient && timed.Err() != nil
	return e
}

func (c *Config) read(ctx context.Context, err error) retry.Ending {
	if err == ErrSkipped {
		return retry.Ending{Outcome: retry.Undone, Err: err}
	}
	return c.Policy.Read(ctx, err)
}

// awaitRate waits for Rate, and then until the downstream may have the try.
func (c *Config) awaitRate(ctx context.Context, p *gate.Place) (err error) {
	if ctx.Err() == nil {
		err = c.Rate.Wait(ctx)
	}
	for waits := err == nil && ctx.Err() == nil && p.Restart() > 0; waits; {
		waits = whileClosed(ctx, p.Gate, p.Restart) && ctx.Err() == nil
	}
	return err
}

// whileClosed waits for as long as wait says, but no longer than until the downstream
// opens or ctx is done. It reports whether wait asked for any time.
func whileClosed(ctx context.Context, g *gate.Gate, wait func() time.Duration) bool {
	reopened := make(wake.Chan, 1)
	g.Reopened().Add(reopened)
	defer g.Reopened().Remove(reopened)
	d := wait()
	if d == 0 {
		return false
	}
	t := time.NewTimer(d)
	defer t.Stop()
	select {
	case <-t.C:
	case <-reopened:
	case <-ctx.Done():
	}
	return true
}
