package engine

import (
	"context"
	"errors"
	"time"

	"github.com/stride-go/stride/internal/gate"
	"github.com/stride-go/stride/internal/retry"
)

// ErrPlaceTaken is what a Lone's Try returns after it has taken over its place, to release it later.
var ErrPlaceTaken = errors.New("stride: the try keeps its place")

// A Lone is a task that runs on its caller's goroutine.
type Lone struct {
	Try   func(context.Context, *gate.Place) error
	Again func() bool // if not nil, it is called before each pause, and may call off the next try
}

type tries struct {
	user    gate.User
	history retry.History
	first   gate.Waiter
}

// Do runs the task in places of g, and returns how its last try ended. If that is
// cancelled, Err is the cause. A panic or a Goexit passes through.
func (c *Config) Do(ctx context.Context, g *gate.Gate, task Lone) retry.Ending {
	t := new(tries)
	t.user.Policy, t.user.Context, t.user.Rated = c.Policy, ctx, c.Rated()
	for w := &t.first; ctx.Err() == nil; w = new(gate.Waiter) {
		if w.Rank = t.history.Rank(); !c.enter(ctx, g, w, &t.user) || t.history.Tries() > 0 && t.reprieved(ctx, w) {
			continue
		}
		v := c.tryIn(ctx, w, &t.history, task)
		if v.Cancelled() {
			break
		}
		due := time.Time{}
		if v.Pause > 0 {
			due = time.Now().Add(v.Pause)
		}
		if v.Pause == 0 || task.Again != nil && !task.Again() {
			return v.Ending
		}
		_ = retry.Sleep(ctx, time.Until(due)) // The loop sees why it ended.
	}
	return retry.Ending{Outcome: retry.Undone, Err: context.Cause(ctx)}
}

// enter reports whether w got its place before ctx was done.
func (c *Config) enter(ctx context.Context, g *gate.Gate, w *gate.Waiter, u *gate.User) bool {
	granted := w.Enter(ctx, g, u)
	if granted == nil {
		return true
	}
	var late <-chan time.Time
	if c.Insists {
		if deadline, ok := ctx.Deadline(); ok {
			late = time.After(time.Until(deadline) / 4)
		}
	}
	for ctx.Err() == nil {
		select {
		case <-granted:
			if ctx.Err() == nil {
				return true
			}
		case <-late:
			w.Insist()
		case <-ctx.Done():
		}
	}
	w.Abandon()
	return false
}

// reprieved gives w's place back and waits, if the item should keep its next try for now.
func (t *tries) reprieved(ctx context.Context, w *gate.Waiter) bool {
	return whileClosed(ctx, w.Gate, func() time.Duration {
		r := w.Reprieve(&t.history)
		if r.For > 0 {
			w.Release(gate.Report{})
		}
		return r.For
	})
}

func (c *Config) tryIn(ctx context.Context, w *gate.Waiter, h *retry.History, task Lone) (v retry.Verdict) {
	report, taken := gate.Failure, false // unless Try returns
	defer func() {
		if !taken {
			w.Release(report)
		}
	}()
	v.Ending = c.try(w.Context(), ctx, &w.Place, nil, func(ctx context.Context) error {
		err := task.Try(ctx, &w.Place)
		if taken = err == ErrPlaceTaken; taken {
			return nil
		}
		return err
	})
	if report = gate.Success; v.Outcome != retry.Succeeded || h.Tries() > 0 && !taken {
		report, v = gate.Report{}, w.Judge(v.Ending, h, 0)
	}
	return v
}
