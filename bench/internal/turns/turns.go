// Package turns rotates the order of a benchmark's contestants from one round
// to the next, so that none always runs first or last.
package turns

import (
	"os"
	"slices"
	"strconv"
	"testing"
)

// Env names the environment variable that holds the round's number, from 0.
// bench/report sets it. Without it, contestants run in the order written.
const Env = "BENCH_ROUND"

// Order returns the contestants in this round's order.
func Order[E any](contestants []E) []E {
	round, err := strconv.Atoi(os.Getenv(Env))
	if err != nil || round < 0 || len(contestants) == 0 {
		return contestants
	}
	first := round % len(contestants)
	return slices.Concat(contestants[first:], contestants[:first])
}

// A Group collects the contestants of one case. The zero Group is empty.
type Group struct{ runs []func(*testing.B) }

// Add adds a sub-benchmark to the group.
func (g *Group) Add(name string, f func(*testing.B)) {
	g.runs = append(g.runs, func(b *testing.B) { b.Run(name, f) })
}

// Run runs the group's sub-benchmarks in this round's order, and empties it.
func (g *Group) Run(b *testing.B) {
	runs := g.runs
	g.runs = nil
	for _, run := range Order(runs) {
		run(b)
	}
}
