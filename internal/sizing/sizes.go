package sizing

import "math"

const (
	// offsets is how many guesses at the fixed part of a task's time are kept. They are a factor of 4 apart.
	offsets = 12
	// firstOffset is the guess before any try has ended: a 64th of the first item, which may be the largest.
	firstOffset = 3
	// mostMass is how many usual tries a large one may count for. The large ones decide the rate of work.
	mostMass = 8
	// The typical size rests on about sizeMemory tries, and a guess's misses on missMemory.
	sizeMemory, missMemory = 64, 256
	// Another guess takes over once it has missed clearlyLess over fewestSized tries.
	clearlyLess, fewestSized = 0.9, 8
)

// sizes learns how a try's time follows its item's size: in proportion to offset + size.
// The guess that best predicts each time from the one before wins, since the load changes
// slowly. The last guess is that sizes say nothing, so useless ones do no harm.
type sizes struct {
	unit    float64 // the first positive size; the offsets lie around it
	typical float64 // the mean size lately, in units
	started float64
	last    [offsets + 1]float64
	misses  [offsets + 1]float64
	seen    float64

	best  int
	scale float64 // keeps a typical item's weight the same when best changes
}

func newSizes() *sizes { return &sizes{best: firstOffset, scale: 1} }

func (s *sizes) cost(guess int, size float64) float64 {
	if guess == offsets {
		return 1
	}
	return math.Ldexp(1, 2*guess-offsets) + size
}

// weigh returns how long a try of that size is expected to take, on a scale that stays
// the same, and as a multiple of the mean try lately.
func (s *sizes) weigh(size int64) (weight, mass float64) {
	if s.unit == 0 && size > 0 {
		s.unit = float64(size)
	}
	x := float64(size) / max(s.unit, 1)
	s.started = min(s.started+1, sizeMemory)
	s.typical += (x - s.typical) / s.started
	cost := s.cost(s.best, x)
	return s.scale * cost, min(cost/s.cost(s.best, s.typical), mostMass)
}

// see takes in the time of a success.
func (s *sizes) see(size int64, took float64) {
	x := float64(size) / max(s.unit, 1)
	s.seen = min(s.seen+1, fewestSized)
	best := s.best
	for guess := range s.last {
		rest := math.Log(took / s.cost(guess, x))
		if s.seen > 1 {
			s.misses[guess] += math.Abs(rest-s.last[guess]) - s.misses[guess]/missMemory
		}
		s.last[guess] = rest
	}
	for guess, miss := range s.misses {
		if miss < clearlyLess*s.misses[s.best] && miss < s.misses[best] {
			best = guess
		}
	}
	if best != s.best && s.seen >= fewestSized {
		s.best, s.scale = best, s.scale*s.cost(s.best, s.typical)/s.cost(best, s.typical)
	}
}
