package pool

import (
	"cmp"
	"context"
	"log/slog"

	"github.com/stride-go/stride/internal/catch"
	"github.com/stride-go/stride/internal/engine"
	"github.com/stride-go/stride/internal/queue"
	"github.com/stride-go/stride/internal/retry"
)

// A shape is a Pool as its engine sees it: both its Shape and its Host.
type shape Pool

func (s *shape) Take(*engine.Runner) (engine.Task[job], bool) {
	for {
		j, ok := s.in.Queue.Pop()
		if !ok || j.fn != nil || s.claim(j) {
			return engine.Task[job]{Item: j}, ok
		}
	}
}

// claim fails for a future that was taken out of turn.
func (s *shape) claim(j job) bool {
	ok := j.future().claim()
	if !ok {
		s.stale.Add(-1)
	}
	return ok
}

func (s *shape) Ready() bool {
	return s.in.Ready() && (s.stale.Load() == 0 || (*Pool)(s).live() > 0)
}

func (s *shape) Waiting() int { return (*Pool)(s).live() + s.in.Blocked() }

func (s *shape) Run(ctx context.Context, j job) error {
	if j.fn == nil {
		return j.future().run(ctx)
	}
	return j.fn(ctx)
}

func (s *shape) RunBurst(r *engine.Runner, item *job) (err error) {
	var run queue.Run
	defer run.End()
	for l := localOf(r); r.More(); {
		j, ok := s.in.Queue.PopIn(&run)
		if !ok {
			break
		}
		if j.fn == nil && !s.claim(j) {
			continue
		}
		s.engine.Relay()
		*item = j
		if j.values == nil && !l.labelled {
			ctx := l.bareContext((*Pool)(s), &r.Place)
			r.Begin(ctx)
			err = j.fn(ctx)
		} else {
			ctx := s.Context(r, j)
			r.Begin(ctx)
			err = s.Run(ctx, j)
		}
		if err != nil {
			return err
		}
		r.Succeeded(r.EndLease()) // Only a pool with a gate of its own has bursts, and it has no seats.
		s.in.Release()
		if j.fn == nil {
			j.future().finish(nil)
		}
	}
	return nil
}

func (s *shape) End(j job, e *retry.Ending) {
	if e != nil {
		s.fail(j, e.Err)
		return
	}
	s.in.Release()
	if j.fn == nil {
		j.future().finish(nil)
	}
}

func (s *shape) fail(j job, err error) {
	s.tallyMu.Lock()
	s.unsuccessful++
	s.in.Release()
	s.tallyMu.Unlock()

	switch {
	case j.fn == nil:
		j.future().finish(err)
	case s.onError == nil:
		slog.Default().ErrorContext(cmp.Or(j.values, background), "stride: task failed", "error", err)
	default:
		s.onError(s.engine.ItemError(-1, nil, err))
	}
}

// Abort ends the program after a panic. A Goexit is only a failure.
func (s *shape) Abort(p *catch.PanicError) {
	if p != nil {
		panic(p.Value)
	}
}

// Due lets those who wait for a future lend their place to its next try.
func (s *shape) Due(t engine.Task[job]) {
	if t.Item.fn == nil {
		f := t.Item.future()
		f.change(func() {
			if !f.finished {
				f.past = t.Past
			}
		})
	}
}
