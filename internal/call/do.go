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
			if e := Run(ctx, cfg, g, fn); e.Outcome == retry.Succeeded {
				l.Succeeded()
			} else {
				l.Record(0, nil, &e)
			}
		})
	}()
	l.Escape.Raise()
	return l.err(ctx)
}

// Run is Do without callbacks. A panic is raised as a *catch.PanicError, unless cfg recovers it.
func Run(ctx context.Context, cfg *engine.Config, g *gate.Gate, fn func(context.Context) error) (e retry.Ending) {
	defer func() {
		value := recover()
		if value == nil {
			return
		}
		if e = (retry.Ending{Outcome: retry.Failed, Err: catch.Wrap(value)}); !cfg.Recover {
			panic(e.Err)
		}
	}()
	return cfg.Do(ctx, g, engine.Lone{Try: func(ctx context.Context, _ *gate.Place) error { return fn(ctx) }})
}
