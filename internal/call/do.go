package call

import (
	"context"

	"github.com/stride-go/stride/internal/catch"
	"github.com/stride-go/stride/internal/engine"
	"github.com/stride-go/stride/internal/gate"
	"github.com/stride-go/stride/internal/retry"
)

// Do is a call with one item, which runs on the caller's goroutine.
func Do(ctx context.Context, cfg *engine.Config, fn func(context.Context) error) error {
	g := cfg.Limiter
	if g == nil {
		g = gate.Fixed(1)
	}
	var l Ledger
	ctx = l.open(ctx, cfg, 1, g)
	func() {
		defer l.close()
		l.Escape.Guard(func() {
			if e := Run(ctx, cfg, g, fn, cfg.Limiter == nil); e.Outcome == retry.Succeeded {
				l.Succeeded()
			} else {
				l.Record(0, nil, &e)
			}
		})
	}()
	l.Escape.Raise()
	return l.err(ctx)
}

// Run is Do without callbacks. For private, see gate.Waiter.
func Run(ctx context.Context, cfg *engine.Config, g *gate.Gate, fn func(context.Context) error, private bool) (e retry.Ending) {
	defer catchPanic(cfg, &e)
	return cfg.Do(ctx, g, engine.Lone{Private: private, Try: func(ctx context.Context, _ *gate.Place) error { return fn(ctx) }})
}

// TryRun is Run with one try, and reports false in place of waiting.
func TryRun(ctx context.Context, cfg *engine.Config, g *gate.Gate, fn func(context.Context) error) (e retry.Ending, ran bool) {
	defer catchPanic(cfg, &e)
	return cfg.TryDo(ctx, g, engine.Lone{Try: func(ctx context.Context, _ *gate.Place) error { return fn(ctx) }})
}

// catchPanic raises a panic again as a *catch.PanicError, unless cfg recovers it.
func catchPanic(cfg *engine.Config, e *retry.Ending) {
	value := recover()
	if value == nil {
		return
	}
	*e = retry.Ending{Outcome: retry.Failed, Err: catch.Wrap(value)}
	if !cfg.Recover {
		panic(e.Err)
	}
}
