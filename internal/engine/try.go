package engine

import (
	"cmp"
	"context"
	"errors"
	"math"

	"github.com/stride-go/stride/internal/gate"
	"github.com/stride-go/stride/internal/retry"
)

// ErrSkipped is what a Shape's Run returns for a task that is no longer wanted.
var ErrSkipped = errors.New("stride: task skipped")

// errKeyHeldBack says that a task's key was paused, or began to be probed, while the task awaited the rates.
var errKeyHeldBack = errors.New("stride: the key takes no try now")

// try makes one try in p: it awaits the rates, and calls fn under Timeout. stop
// is done once no task may start. past is nil unless the task has a size or a key.
func (c *Config) try(ctx, stop context.Context, p *gate.Place, past *Past, fn func(context.Context) error) retry.Ending {
	own, size := p, int64(0) // own is the place that stands for the downstream.
	if past != nil {
		own, size = cmp.Or(past.keyPlace, p), past.size
	}
	if c.Rated() && cmp.Or(p.Unsent, own.Unsent) == nil {
		err := c.awaitRates(ctx, size)
		if err == nil {
			awaitStart(ctx, p)
			if own != p && own.Restart() > 0 {
				return retry.Ending{Outcome: retry.Undone, Err: errKeyHeldBack}
			}
		}
		switch {
		case stop.Err() != nil:
			return c.read(ctx, ErrSkipped)
		case ctx.Err() != nil: // A pool that is forced to shut down still runs its tasks.
		case err != nil:
			return c.read(ctx, retry.Last(err))
		}
	}
	if unsent := cmp.Or(p.Unsent, own.Unsent); unsent != nil {
		return retry.Ending{Outcome: retry.Unsent, Err: unsent}
	}
	if c.Size != nil {
		own.Weigh(size)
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

// awaitRates asks SizeRate for no more than its burst at a time.
func (c *Config) awaitRates(ctx context.Context, size int64) (err error) {
	if c.Rate != nil && ctx.Err() == nil {
		err = c.Rate.Wait(ctx)
	}
	for c.SizeRate != nil && size > 0 && err == nil && ctx.Err() == nil {
		piece := min(size, math.MaxInt)
		if w, ok := c.SizeRate.(interface{ Burst() int }); ok && w.Burst() > 0 {
			piece = min(piece, int64(w.Burst()))
		}
		size, err = size-piece, c.SizeRate.WaitN(ctx, int(piece))
	}
	return err
}

// awaitStart waits until the downstream may have p's try.
func awaitStart(ctx context.Context, p *gate.Place) {
	for ctx.Err() == nil {
		wait := p.Restart()
		if wait == 0 {
			return
		}
		_ = retry.Sleep(ctx, wait) // The loop sees why it ended.
	}
}
