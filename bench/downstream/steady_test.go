package downstream

import (
	"math/rand/v2"
	"testing"
	"time"
)

const (
	// A sweep runs each fixed count for a turn, in each of its passes.
	passes, turn = 3, 100 * time.Millisecond
	sizedRun     = 1500 * time.Millisecond
)

// sweep returns the best fixed count. A machine's speed drifts, so the counts take
// short turns in random order.
func sweep(b *testing.B, t task) int {
	tallies, best := make([]tally, len(counts)), 0
	for range passes {
		for _, i := range rand.Perm(len(counts)) {
			tallies[i].add(measure(b, fixed(counts[i]), t, turn))
		}
	}
	for i := range tallies {
		if tallies[i].goodput() > tallies[best].goodput() {
			best = i
		}
	}
	return counts[best]
}

// BenchmarkSteady runs the best count afresh, before, between and after the two that size
// themselves. The sweep's own figure for it is the luckiest of many, so it is too high.
func BenchmarkSteady(b *testing.B) {
	for _, w := range append([]workload{pgReads, pgCommits, pgHotRows, pgSlow, pgRefusing, nginxConns, nginxRate}, files...) {
		b.Run("case="+w.name, func(b *testing.B) {
			t := w.warm(b)
			workers := sweep(b, t)
			best := measure(b, fixed(workers), t, sizedRun/3)
			ours := measure(b, selfSized, t, sizedRun)
			best.add(measure(b, fixed(workers), t, sizedRun/3))
			theirs := measure(b, failsafe, t, sizedRun)
			best.add(measure(b, fixed(workers), t, sizedRun/3))
			b.Run("impl=stride", func(b *testing.B) { ours.report(b, best.goodput()) })
			b.Run("impl=failsafe", func(b *testing.B) { theirs.report(b, best.goodput()) })
			b.Run("impl=best", func(b *testing.B) {
				best.report(b, best.goodput())
				b.ReportMetric(float64(workers), "workers")
			})
		})
	}
}
