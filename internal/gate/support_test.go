package gate_test

import (
	"context"
	"testing"
	"time"

	"github.com/stride-go/stride/internal/expect"
	"github.com/stride-go/stride/internal/gate"
	"github.com/stride-go/stride/internal/retry"
)

var success = gate.Success

var fixed = gate.Fixed

// A request is a Waiter that a test can look at without waiting.
type request struct {
	*gate.Waiter
	granted <-chan struct{}
}

func enter(ctx context.Context, g *gate.Gate) request { return enterAs(ctx, g, new(gate.User)) }

func enterAs(ctx context.Context, g *gate.Gate, u *gate.User) request {
	w := new(gate.Waiter)
	return request{w, w.Enter(ctx, g, u)}
}

// under returns a child of ctx with the lease on r's try.
func (r request) under(ctx context.Context) context.Context {
	return context.WithValue(ctx, r.Gate, new(r.Lease()))
}

// nested makes a request from within r's try.
func (r request) nested() request { return enter(r.under(context.Background()), r.Gate) }

// refused ends r's try with a refusal that asks for a pause.
func (r request) refused(pause time.Duration) {
	r.Judge(retry.Ending{Outcome: retry.Refused, After: pause}, new(retry.History), 0)
	r.Release(gate.Report{})
}

func (r request) held() bool {
	select {
	case <-r.granted:
		return true
	default:
		return r.granted == nil
	}
}

// wantHeld checks which requests have been granted, with a letter for each: y or n.
func wantHeld(t *testing.T, pattern string, requests ...request) {
	t.Helper()
	got := ""
	for _, r := range requests {
		if r.held() {
			got += "y"
		} else {
			got += "n"
		}
	}
	expect.Equal(t, "granted", got, pattern)
}

func wantLoad(t *testing.T, g *gate.Gate, running, waiting int) {
	t.Helper()
	s := g.Stats(nil)
	expect.Equal(t, "Running and Waiting", [2]int{s.Running, s.Waiting}, [2]int{running, waiting})
}
