package sizing

import (
	"math"
	"slices"
)

const (
	// jumpOdds is the chance that the items' cost jumps between two bins, and jumpVariance how far.
	jumpOdds, jumpVariance = 0.03, 4
	// samePattern is the share of forgotten weight that keeps its pattern.
	samePattern = 0.7
	// crowdOdds is how much more a guess that stands for neighbours counts, while there is a crowd.
	crowdOdds = 100
)

// A track is the weight of a guess, and the items' cost if it is right: the mean and the
// variance of its logarithm.
type track struct{ weight, cost, variance float32 }

// A belief has a track for each of the model's first guesses.
type belief []track

// extended returns b with at least n guesses. So far the flat curve has stood for the new ones, so they share its past.
func (b belief) extended(n int) belief {
	if len(b) >= n {
		return b
	}
	b = slices.Grow(b, n-len(b))
	for len(b) < len(patterns) {
		b = append(b, track{weight: 1, variance: 1e4})
	}
	guesses := theModel().guesses
	for len(b) < n {
		t := b[len(b)%len(patterns)]
		t.weight *= float32(guesses[len(b)].prior / guesses[0].prior)
		b = append(b, t)
	}
	b.fade(0)
	return b
}

// fade normalises the weights, and returns the given share of them to the prior.
func (b belief) fade(share float64) {
	guesses := theModel().guesses
	var sums [len(patterns)]float64
	prior, total := 0.0, 1e-30
	for i := 0; i < len(b); i += len(sums) {
		prior += guesses[i].prior
		for t := range sums {
			sums[t] += float64(b[i+t].weight)
		}
	}
	for _, sum := range sums {
		total += sum
	}
	keep := float32((1 - share) / total)
	for t, sum := range sums {
		back := share / prior * (samePattern*sum/total + (1-samePattern)/float64(len(sums)))
		for i := t; i < len(b); i += len(sums) {
			b[i].weight = keep*b[i].weight + float32(back*guesses[i].prior)
		}
	}
}

// see applies Bayes' rule. Each guess takes its slowdown out of the observed latency, and
// follows what remains with a Kalman filter. It gains weight if that was no surprise.
func (b belief) see(o observation) {
	m := theModel()
	step := func(load float64) int { return rungs*fine + min(max(int(load/rung*fine+0.5), 0), rungs*fine-1) }
	start, life := step(o.startLoad), step(o.lifeLoad)
	var total, jumped float64
	for i := range b {
		g, t := &m.guesses[i], &b[i]
		at := life
		if g.queued {
			at = start
		}
		miss := o.latency - float64(m.slowdowns[g.curve][at-g.rung*fine]+t.cost)
		v, noise := float64(t.variance)+g.drift+o.misfit, o.variance+g.noise
		if g.curve == connecting && o.cold > 0 {
			extra := math.Log1p(connectTime * o.cold / math.Exp(float64(m.slowdowns[g.curve][at-g.rung*fine])))
			miss, noise = miss-extra, noise+extra*extra*connectDoubt
		}
		near, far := 1/(v+noise), 1/(v+noise+jumpVariance)
		drifting := (1 - jumpOdds) * bell(miss*miss*near) * math.Sqrt(near)
		jumping := jumpOdds*bell(miss*miss*far)*math.Sqrt(far) + 1e-12
		p := jumping / (drifting + jumping)
		gain, leap := v*near, (v+jumpVariance)*far
		mean, apart := gain+p*(leap-gain), miss*(leap-gain)
		t.cost += float32(miss * mean)
		t.variance = float32(mean*noise + p*(1-p)*apart*apart)
		jumped += float64(t.weight) * jumping
		t.weight *= float32(drifting + jumping)
		total += float64(t.weight)
	}
	// Items that are suddenly different may well be going to a different downstream.
	share := jumped / total
	b.fade(o.fade + share*share/2)
}

// bell is close to exp(-z2/2), with heavier tails.
func bell(z2 float64) float64 {
	x := 16 / (16 + z2)
	x *= x
	x *= x
	return x * x
}

// An advice is the weight of each best limit, half a rung apart. The last stands for all higher ones.
type advice [2*rungs + 20]float64

func adviceIndex(limit float64) int {
	return int(min(math.Log(limit)*2/rung+0.5, float64(len(advice{})-1)))
}

// advice sums up the belief. To one of several limiters, their common queue looks like
// Amdahl's curve, with a cost that includes the wait behind the others.
func (b belief) advice(c crowd) (a advice) {
	const slack = 0.45 // for the error in c.unqueued
	guesses, share, total := theModel().guesses, adviceIndex(c.share), 0.0
	for i, t := range b {
		best, weight := guesses[i].best, float64(t.weight)
		if c.present && guesses[i].curve == amdahl && float64(t.cost) > c.unqueued-slack {
			best, weight = min(best, share), crowdOdds*weight
		}
		a[best] += weight
		total += weight
	}
	for i := range a {
		a[i] /= total
	}
	return a
}

// quantile is the limit that is enough with probability q.
func (a *advice) quantile(q float64) float64 {
	for i, weight := range a[:len(a)-1] {
		q -= weight
		if q <= 0 {
			return math.Exp(float64(i) * rung / 2)
		}
	}
	return unbounded
}

// likeliest returns the curve with the most weight, and its mean capacity.
func (b belief) likeliest() (best curve, capacity float64) {
	var weights, sums [curves]float64
	for i, g := range theModel().guesses[:len(b)] {
		c := g.curve
		weights[c] += float64(b[i].weight)
		sums[c] += float64(b[i].weight) * float64(g.rung)
		if weights[c] > weights[best] {
			best = c
		}
	}
	return best, math.Exp(rung * sums[best] / weights[best])
}
