package gate

import (
	"time"

	"github.com/stride-go/stride/internal/retry"
)

// stallDue is when the limit is to grow because nothing finishes, given that items wait.
// It is no sooner than the next look, which is put off while more places would be of no use.
func (g *Gate) stallDue() time.Duration {
	at, grows := g.rule.StallsAt()
	if !grows {
		return retry.Never
	}
	return max(at, g.watch.lookout.at)
}

// growIfStalled tells the rule how many items wait, counting no further than the ceiling.
func (g *Gate) growIfStalled(now time.Duration) {
	if at, _ := g.rule.StallsAt(); now < at {
		return
	}
	waiting, most := 0, Ceiling()
	for p := range g.line.all() {
		waiting += p.Holder.Backlog()
		if waiting > most {
			break
		}
	}
	g.rule.Stalled(now, waiting)
}
