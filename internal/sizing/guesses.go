package sizing

import (
	"math"
	"sync"
)

// A curve is a way in which latency may depend on the load.
type curve uint8

const (
	flat       curve = iota // it does not
	bend                    // beyond the capacity, in proportion
	connecting              // like bend, but a try that takes the load to a new height first opens a connection
	seeking                 // like bend, but beyond the capacity the rate of successes falls to a floor, as on a disk
	thrashing               // 1 + (load/capacity)²: the rate of successes peaks at the capacity
	amdahl                  // 1 + load/capacity: a part of each try runs alone
	curves
)

const (
	// Disks level off at a tenth to two thirds of their peak, and get there about as 1/load does.
	seekingFloor, seekingFall = 0.3, 1.3
	// mostReaders is the highest capacity that is usual for a disk.
	mostReaders = 10
	// Opening a connection takes as long as connectTime tries. connectDoubt is the squared relative error of what that adds.
	connectTime, connectDoubt = 7, 0.03
)

// slowdown is the logarithm of latency over the items' own cost, at x times the capacity.
func (c curve) slowdown(x float64) float64 {
	switch c {
	case bend, connecting:
		return math.Log1p(math.Pow(x, 6)) / 6 // max(1, x), with the corner rounded
	case thrashing:
		return math.Log1p(x * x)
	case seeking:
		return bend.slowdown(x) - math.Log(seekingFloor+(1-seekingFloor)*math.Exp(-seekingFall*bend.slowdown(x)))
	case amdahl:
		return math.Log1p(x)
	}
	return 0
}

// best is the fewest at once that get about the highest rate of successes.
func (c curve) best(capacity float64) float64 {
	switch c {
	case bend, connecting:
		return 1.15*capacity + 1.2*math.Sqrt(capacity) - 0.9 // A short queue evens out the arrivals.
	case thrashing, seeking:
		return capacity
	case amdahl:
		return 8 * capacity // That gets eight ninths of what any number would.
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
	mostGuesses = len(patterns) * (1 + rungs*perRung)
)

// patterns are the ways in which the items' cost may vary, as deviations of its logarithm:
// the drift from bin to bin, which adds up, and the noise of one bin, which does not.
var patterns = [...]struct{ drift, noise float64 }{{0.02, 0}, {0.03, 0.15}, {0.045, 0.4}, {0.12, 0.05}, {0.4, 0.4}}

// A guess is one account of the downstream, with one pattern of the items.
type guess struct {
	curve        curve
	queued       bool // the load at a try's start counts, as in a queue, and not the load all along, as on a link
	rung         int
	drift, noise float64 // variances
	prior        float64
	best         int // index in an advice
}

// A model is all the guesses, by rising capacity, with the patterns of each side by side.
type model struct {
	guesses   []guess
	slowdowns [curves][2 * rungs * fine]float32 // by ln(load/capacity)
}

var theModel = sync.OnceValue(func() *model {
	m := new(model)
	add := func(c curve, queued bool, r int, prior float64) {
		best := adviceIndex(c.best(math.Exp(rung * float64(r))))
		for _, t := range patterns {
			m.guesses = append(m.guesses, guess{c, queued, r, t.drift * t.drift, t.noise * t.noise, prior, best})
		}
	}
	// The priors are how often each is met, and were fitted on simulated jobs.
	add(flat, false, 0, 24)
	for r := range rungs {
		disks := 0.3
		if math.Exp(rung*float64(r)) <= mostReaders {
			disks = 1.5
		}
		add(bend, true, r, 0.9)
		add(bend, false, r, 1)
		add(connecting, true, r, 0.3)
		add(seeking, false, r, disks)
		add(thrashing, false, r, 0.4)
		add(amdahl, r%2 == 0, r, 0.8)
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
	return len(patterns) * (1 + perRung*min(rungs, 1+int(math.Log(float64(ceiling))/rung)))
}
