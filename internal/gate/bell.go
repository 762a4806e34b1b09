package gate

import (
	"time"

	"github.com/stride-go/stride/internal/retry"
)

// ringAfter is how long a holder may go on without a report. Its quick tries
// may have turned slow, and the rule must hear of that.
const ringAfter = 2 * time.Millisecond

// bellDue is when the holders that run many tries between reports must be asked for one.
func (g *Gate) bellDue(now time.Duration) time.Duration {
	if !g.watch.bursts {
		return retry.Never
	}
	return now + ringAfter
}

func (g *Gate) ringForBursts() {
	if g.watch.bursts {
		g.watch.bursts = false
		g.bell.Add(1)
	}
}
