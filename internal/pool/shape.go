package pool

import (
	"cmp"
	"context"
	"log/slog"

	"github.com/stride-go/stride/internal/catch"
	"github.com/stride-go/stride/internal/engine"
	"github.com/stride-go/stride/internal/retry"
)

// A shape is a Pool as its engine sees it: both its Shape and its Host.
type shape Pool

func (s *shape) Take(*engine.Runner) (engine.Task[job], bool) {
	for {
		j, ok := s.in.Queue.Pop()
		if !ok || j.fn != nil {
			return engine.Task[job]{Item: j}, ok
		}
		if t, ok := j.future().claim(); ok {
			return t, true
		}
		s.stale.Add(-1)
	}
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

func (s *shape) End(j job, e *retry.Ending) {
	if e != nil {
		s.fail(j, e.Err)
		return
	}
	if s.in.Release(); j.fn == nil {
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
