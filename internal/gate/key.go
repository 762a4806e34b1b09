package gate

import (
	"time"

	"github.com/stride-go/stride/internal/sizing"
)

// With PerKey, each key has a gate that sizes itself by its downstream alone, and the
// call's own gate bounds their sum by the host alone.

// ForKey returns the gate of one key.
func ForKey() *Gate {
	g := new(Gate)
	g.rule.Scope = sizing.Downstream
	return g
}

// OverKeys makes a gate that nobody uses yet the one that bounds the sum.
func (g *Gate) OverKeys() { g.rule.Scope = sizing.Host }

// Paused reports whether a wait that the downstream asked for may still be going on.
func (g *Gate) Paused() bool {
	now := g.lock()
	defer g.unlock(now)
	return now < g.downstream.WaitsUntil()
}

// Rest makes the gate of an idle key small. It keeps its limit and what refusals have shown.
func (g *Gate) Rest() {
	now := g.lock()
	if g.running == 0 {
		g.rule.Rest()
	}
	g.unlock(now)
}

// Age is the time from the start of the place's try to the last use of its gate.
func (p *Place) Age() time.Duration {
	p.Gate.mu.Lock()
	defer p.Gate.mu.Unlock()
	return p.Gate.latest - p.ticket.Start
}
