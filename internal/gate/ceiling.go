package gate

import (
	"runtime"

	"github.com/stride-go/stride/internal/recall"
	"github.com/stride-go/stride/internal/sizing"
)

// Ceiling is the default upper bound of one call's workers, and of growth without evidence.
func Ceiling() int { return max(256, 4*runtime.GOMAXPROCS(0)) }

// bounds returns the rule's bounds, and tells it what the upper one stands for.
func (g *Gate) bounds() (lo, hi int) {
	lo = max(g.lo, 1)
	switch {
	case g.hi != 0:
		g.rule.Max = sizing.Given
		return lo, g.hi
	case g.private:
		g.rule.Max = sizing.Firm
	default:
		g.rule.Max = sizing.Soft
	}
	return lo, max(lo, Ceiling())
}

// Own makes a gate that nobody uses yet one call's or one pool's own, so that the
// ceiling bounds it. It starts with what site has learned, unless that is nil.
func (g *Gate) Own(site *recall.Site) { g.private, g.visit.Site = true, site }

// Conclude leaves what an Own gate has learned at its site, once all its goroutines have gone.
func (g *Gate) Conclude() {
	if g.visit.Site != nil { // A shared gate has none, and may be in use.
		g.visit.End(&g.rule, g.latest)
	}
}

// Share is the most places that one call without a bound of its own may hold of a shared gate. 0: any.
func (g *Gate) Share() int {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.hi != 0 {
		return 0
	}
	return max(g.lo, Ceiling())
}
