package gate

import (
	"cmp"
	"time"
)

// Stats has the fields of stride.Stats.
type Stats struct {
	Limit, Running, Waiting       int
	Succeeded, Failed, Overloaded uint64
	Throughput                    float64
	Latency                       time.Duration
	Reason                        string
}

// Stats describes the gate. If m is not nil, the figures about finished tries are m's.
func (g *Gate) Stats(m *Meter) Stats {
	now := g.lock()
	defer g.unlock(now)
	s := cmp.Or(m, &g.meter).stats(now)
	s.Limit, s.Running = g.rule.Limit(), g.running
	s.Reason = cmp.Or(g.downstream.Reason(now), g.rule.Reason())
	for p := range g.line.all() {
		s.Waiting += p.Holder.Backlog()
	}
	return s
}
