// Package downstream measures self-sizing against real servers and files.
package downstream

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"testing"
	"time"
)

const (
	ceiling = 256
	// A sweep runs each fixed count for a turn, in each of its passes.
	passes, turn = 4, 100 * time.Millisecond
	sizedRun     = 2 * time.Second
	// A server is disturbed once a run has had its lead.
	lead, outage = 500 * time.Millisecond, time.Second
)

var counts = []int{2, smallLimit, 8, middleLimit, 32, 64, largeLimit, ceiling}

// A task marks a refusal with stride.Overloaded. It takes no context, so that
// the end of a run breaks no connection.
type task func() error

// A server can be disturbed in the middle of a run.
type server interface {
	Pause()
	Resume()
	Restart()
}

// A workload's open starts what it needs. The server is nil if there is none.
type workload struct {
	name string
	open func(b *testing.B) (task, server)
}

// hog keeps one core busy, from another process, until the benchmark ends or is killed.
func hog(b *testing.B) {
	cmd := exec.CommandContext(b.Context(), "sh", "-c", "while kill -0 $PPID; do :; done")
	if err := cmd.Start(); err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { _ = cmd.Wait() }) // It is killed.
}

// warmUp opens the connections, and fills the caches.
func warmUp(b *testing.B, t task) {
	ctx, cancel := context.WithTimeout(b.Context(), lead)
	defer cancel()
	fixed(ceiling)(ctx, t)
}

// sweep reports each fixed count, and returns the best. A machine's speed drifts,
// so the counts take short turns in random order.
func sweep(b *testing.B, t task) contestant {
	tallies, best := make([]tally, len(counts)), 0
	for range passes {
		for _, i := range rand.Perm(len(counts)) {
			tallies[i].add(measure(b, fixed(counts[i]), t, turn, nil))
		}
	}
	for i := range tallies {
		if tallies[i].goodput() > tallies[best].goodput() {
			best = i
		}
	}
	for i, n := range counts {
		b.Run(fmt.Sprint("impl=", n), func(b *testing.B) { tallies[i].report(b, tallies[best].goodput()) })
	}
	return fixed(counts[best])
}

// duel reports c against fresh runs of the best fixed count, just before and after.
// The sweep's own figure for that count is the luckiest of many, so it is too high.
func duel(b *testing.B, name string, c, best contestant, t task) {
	b.Run("impl="+name, func(b *testing.B) {
		rival := measure(b, best, t, sizedRun/2, nil)
		own := measure(b, c, t, sizedRun, nil)
		rival.add(measure(b, best, t, sizedRun/2, nil))
		own.report(b, rival.goodput())
	})
}

// recovery reports stride against the best fixed count, each after the same disturbance.
func recovery(b *testing.B, while string, best contestant, t task, disturb func()) {
	b.Run("while="+while+"/impl=stride", func(b *testing.B) {
		rival := measure(b, best, t, sizedRun, disturb)
		own := measure(b, selfSized, t, sizedRun, disturb)
		own.report(b, rival.goodput())
	})
}

// Run with -benchtime=1x.
func BenchmarkDownstream(b *testing.B) {
	for _, w := range append([]workload{pgReads, pgCommits, pgHotRows, pgSlow, pgRefusing, nginxConns, nginxRate}, files...) {
		b.Run("case="+w.name, func(b *testing.B) {
			t, s := w.open(b)
			warmUp(b, t)

			var best contestant
			b.Run("while=quiet", func(b *testing.B) {
				best = sweep(b, t)
				duel(b, "stride", selfSized, best, t)
				duel(b, "failsafe", failsafe, best, t)
			})
			b.Run("while=busy", func(b *testing.B) {
				hog(b)
				duel(b, "stride", selfSized, sweep(b, t), t)
			})
			if s != nil && best != nil {
				recovery(b, "paused", best, t, func() { s.Pause(); time.Sleep(outage); s.Resume() })
				recovery(b, "restarted", best, t, s.Restart)
			}
		})
	}
}
