package sizing

import (
	"math"
	"sync"
)

// A curve is a way in which latency may depend on the load.
type curve uint8

const (
	flat      curve = iota // it does not
	bend                   // beyond the capacity, in proportion
	sagging                // like bend, but the rate of successes falls a little beyond the capacity
	thrashing              // 1 + (load/capacity)²: the rate of successes peaks at the capacity
	amdahl                 // 1 + load/capacity: a part of each try runs alone
	curves
)

// slowdown is the logarithm of latency over the items' own cost, at x times the capacity.
func (c curve) slowdown(x float64) float64 {
	switch c {
	case bend:
		return math.Log1p(math.Pow(x, 6)) / 6 // max(1, x), with the corner rounded
	case sagging:
		return 1.3 * bend.slowdown(x)
	case thrashing:
		return math.Log1p(x * x)
	case amdahl:
		return math.Log1p(x)
	}
	return 0
}

// best is the fewest at once that get about the highest rate of successes.
func (c curve) best(capacity float64) float64 {
	switch c {
	case bend:
		return 1.15*capacity + 1.2*math.Sqrt(capacity) - 0.9 // A short queue evens out the arrivals.
	case sagging:
		return 1.1 * capacity
	case thrashing:
		return capacity
	case amdahl:
		return 8 * capacity
	}
	return math.Inf(1)
}

const (
	// Capacities are e^rung apart, which is a third, from 1 to about 60,000.
	rung, rungs = 2.0 / 7, 40
	// fine is the steps of a rung in which loads are told apart.
	fine = 16
	// perRung is the number of accounts of the downstream for each capacity.
	perRung     = 6
	mostGuesses = len(tempers) * (1 + rungs*perRung)
)

// tempers are the ways in which the items' cost may vary, as deviations of its logarithm:
// the drift from bin to bin, which adds up, and the noise of one bin, which does not.
var tempers = [...]struct{ drift, noise float64 }{{0.02, 0}, {0.03, 0.15}, {0.045, 0.4}, {0.12, 0.05}, {0.4, 0.4}}

// A guess is one account of the downstream, with one temper of the items.
type guess struct {
	curve        curve
	queued       bool // the load at a try's start counts, as in a queue, and not the load all along, as on a link
	rung         int
	drift, noise float64 // variances
	prior        float64
	best         int // index in an advice
}

// A model is all the guesses, by rising capacity, with the tempers of each side by side.
type model struct {
	guesses   []guess
	slowdowns [curves][2 * rungs * fine]float32 // by ln(load/capacity)
}

var theModel = sync.OnceValue(func() *model {
	m := new(model)
	add := func(c curve, queued bool, r int, prior float64) {
		best := adviceIndex(c.best(math.Exp(rung * float64(r))))
		for _, t := range tempers {
			m.guesses = append(m.guesses, guess{c, queued, r, t.drift * t.drift, t.noise * t.noise, prior, best})
		}
	}
	add(flat, false, 0, 16)
	for r := range rungs {
		add(bend, true, r, 1)
		add(bend, false, r, 1)
		add(sagging, false, r, 0.5)
		add(thrashing, true, r, 0.15)
		add(thrashing, false, r, 0.3)
		add(amdahl, r%2 == 0, r, 1)
	}
	for c := range curves {
		for i := range m.slowdowns[c] {
			m.slowdowns[c][i] = float32(c.slowdown(math.Exp(float64(i-rungs*fine) * rung / fine)))
		}
	}
	return m
})

// guessesUnder counts the guesses whose capacity is at most the ceiling. The flat curve stands for the rest.
func guessesUnder(ceiling int) int {
	return len(tempers) * (1 + perRung*min(rungs, 1+int(math.Log(float64(ceiling))/rung)))
}
