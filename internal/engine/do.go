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
	Try     func(context.Context, *gate.Place) error
	Private bool // see gate.Waiter
	Account retry.Account
	Again   func() bool // if not nil, it is called before each pause, and may call off the next try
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
	t.user.Account, t.user.StepsAside = task.Account, true
	t.user.Key = c.Entry
	if outer := gate.AmbientIn(ctx).Patient; outer != nil && c.Policy.Patience == 0 {
		outer.Lend(&t.user.Policy)
	}
	for w := &t.first; ctx.Err() == nil; w = new(gate.Waiter) {
		w.Ahead = t.history.GoesFirst(g.Probing())
		w.Private = task.Private
		if !c.enter(ctx, g, w, &t.user) {
			break
		}
		if later := w.Later; later > 0 {
			w.Release(gate.Report{})
			_ = retry.Sleep(ctx, later) // The loop sees why it ended.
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

func (c *Config) tryIn(ctx context.Context, w *gate.Waiter, h *retry.History, task Lone) (v retry.Verdict) {
	report, taken := gate.Failure, false // unless Try returns
	defer func() {
		if !taken {
			w.Release(report)
		}
	}()
	v.Ending = c.try(w.Context(), ctx, &w.Place, nil, func(ctx context.Context) error {
		err := task.Try(ctx, &w.Place)
		taken = err == ErrPlaceTaken
		if taken {
			return nil
		}
		return err
	})
	report = gate.Success
	switch {
	case taken && h.Tries() > 0:
		w.Gate.Helped(h)
	case v.Outcome != retry.Succeeded || h.Tries() > 0:
		report, v = gate.Report{}, w.Judge(v.Ending, h, 0)
	}
	return v
}

// TryDo is Do with one try, and reports false in place of waiting for a place.
func (c *Config) TryDo(ctx context.Context, g *gate.Gate, task Lone) (retry.Ending, bool) {
	if ctx.Err() != nil {
		return retry.Ending{Outcome: retry.Undone, Err: context.Cause(ctx)}, true
	}
	t := new(tries)
	w := &t.first
	w.Hasty = true
	if w.Enter(ctx, g, &t.user) != nil && !w.Insist() {
		w.Abandon()
		return retry.Ending{}, false
	}
	e := c.tryIn(ctx, w, &t.history, task).Ending
	if e.Cancelled() {
		e.Err = context.Cause(ctx)
	}
	return e, true
}
