package sizing

import (
	"math"
	"time"
)

const (
	// overdue is the ratio to even latencies from which a try that still runs says anything.
	overdue = 1.15
	// An exponential distribution has a squared coefficient of variation of 1. Up to mostVariation passes for one.
	mostVariation = 1.3
	// plainError is the squared relative error of a bin's plain mean that is small enough to use it.
	plainError = 0.02
	// leastVariance is that of the best observation: a machine's own speed wanders by 2%.
	leastVariance = 0.02 * 0.02
	// noSuccess is what a bin without any counts as having: the median of what it might have had.
	noSuccess = 0.7
	// After the n-th bin the belief forgets lastingFade + earlyFade/(n+earlyBins). What has held for long is likely to go on.
	lastingFade, earlyFade, earlyBins = 0.002, 0.1, 10
)

// A spread is how much latencies vary within bins, for each power: the sum of n squared
// coefficients of variation.
type spread struct {
	sums [len(powers)]float64
	n    float64
}

func (s *spread) add(b *bin, keep float64) {
	if b.successes < 2 {
		return
	}
	for k := range s.sums {
		s.sums[k] = keep*s.sums[k] + b.successes*(b.sums[k+1]*b.successes/(b.sums[k]*b.sums[k])-1)
	}
	s.n = keep*s.n + b.successes - 1
}

// of starts from a long-tailed latency, with the weight of four tries.
func (s *spread) of(k int) float64 {
	return (s.sums[k] + 4*[...]float64{0.2, 0.8, 2, 4}[k]) / (s.n + 4)
}

// power picks the one under which latencies look most like an exponential distribution.
func (bs *bins) power() (k int, variation float64) {
	s := bs.spread
	size := 0.0
	for i := range bs.list {
		s.add(&bs.list[i], 1)
		size = max(size, bs.list[i].successes)
	}
	for k+1 < len(powers) && s.of(k+1) < mostVariation {
		k++
	}
	if k == 0 && s.of(1) < plainError*size {
		k = 1 // Bins are large enough for the plain mean, which is what decides the rate.
	}
	return k, s.of(k)
}

// An observation is what a bin showed. Its latency and loads are logarithms.
type observation struct {
	latency, variance   float64
	startLoad, lifeLoad float64
	misfit              float64
	cold                float64 // the share of tries that took the load to a new height
	fade                float64 // the share of the belief to forget after it
	// The sum, over so many tries, of the squared coefficient of variation of their latencies' roots.
	uneven, tries float64
}

// observe estimates the latency of a bin as that of a Weibull distribution with the k-th
// power for its shape. Tries that still run add their age, so slow ones need no waiting for.
func (bs *bins) observe(now time.Duration, b *bin, k int, variation float64) (o observation, ok bool) {
	p, lifeLoads, lives := powers[k], b.lifeLoads, b.ended
	roots, plain, tries := b.sums[0], b.sums[1], b.successes
	open := 0.0
	if age := (now - b.began).Seconds() - b.openStarts/b.open; b.open > 0 && age > 1e-9 && b.mass > 1e-6 {
		lifeLoads, lives = lifeLoads+b.mass*max(1, (bs.area-b.openAreas/b.open)/age), lives+b.mass
		age *= max(b.lightness, 0) / b.mass
		// Where latencies are even, tries that are no older than the others were at their end are about to end too.
		if k < len(powers)-1 || age*b.successes >= overdue*b.sums[1] {
			open = b.mass * math.Pow(age, p)
		}
		roots, plain, tries = roots+b.mass*math.Sqrt(age), plain+b.mass*age, tries+b.mass
	}
	exposure := b.sums[k] + b.wasted[k] + open
	if b.successes == 0 && (exposure == 0 || math.Pow(exposure/lives, 1/p) < bs.latest) {
		return o, false // It is too soon to miss them.
	}
	successes, openShare := max(b.successes, noSuccess), open/exposure
	o = observation{
		latency:   math.Log(exposure/successes) / p,
		variance:  (variation/successes+openShare*openShare/2)/(p*p) + leastVariance,
		startLoad: math.Log(b.startLoads / b.tries),
		lifeLoad:  math.Log(lifeLoads / lives),
		misfit:    b.misfit,
		cold:      b.cold / b.tries,
		fade:      lastingFade + earlyFade/float64(b.ordinal+earlyBins),
		tries:     max(tries, 1),
	}
	if tries > 1 {
		o.uneven = tries * (plain*tries/(roots*roots) - 1)
	}
	if b.successes > b.mass {
		bs.latest = math.Exp(o.latency)
	}
	return o, true
}
