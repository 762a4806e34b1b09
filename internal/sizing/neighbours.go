package sizing

import "math"

// These are logarithms of ratios.
const (
	// longQueue is the rise of latency, nearly twofold, at which a queue may be a shared one.
	longQueue = 0.6
	// shortQueue is the rise that is aimed at, and that nobody need give way for.
	shortQueue = 0.15
	// yield is the most of its rate that a limiter gives up before the others follow.
	yield = 0.3
	// upheaval is a change of rate, over threefold, after which the crowd must show itself anew.
	upheaval = 1.2
)

// smallLimit is never given up. Its latencies are too few to tell, and it fills no queue.
const smallLimit = 8

// neighbours keeps limiters that share one queue from filling it. Each of them gains by
// growing, at the others' expense, so the belief alone would take them all to the ceiling.
// Once the queue is long, the advice is to shrink as far as the rate of successes allows.
// If the others do the same, the queue drains and all keep their rates. If there are no
// others, the rate falls, and the shrinking stops at that.
//
// Its latencies, loads and rates are logarithms.
type neighbours struct {
	latency, variance float64 // a Kalman filter over the bins, whatever their load
	load              float64 // as that filter weighs them
	least             float64 // the lowest that latency has surely been under, slowly rising
	rate, peak        float64 // successes a second, and the highest such rate, slowly sinking
	uneven, tries     float64 // the observations' sums, fading
	entered           float64 // the peak as the crowd came
	crowded           bool
}

// A crowd is what neighbours has to tell the belief.
type crowd struct {
	present  bool
	unqueued float64 // the logarithm of latency without the queue
	share    float64 // the limit that gives way
}

// see takes in a bin. If no item waited for it, its latency is none of the limit's doing, and counts as the usual one.
func (n *neighbours) see(o observation, slack bool) {
	const (
		drift = 0.08 // of latency, from one bin to the next
		lag   = 0.5  // the most that peak may trail a rising rate
		// In each bin least, rate and peak move by these shares: over hundreds of bins, a few, and dozens.
		rise, follow, sink = 0.003, 0.2, 0.03
		keep               = 1 - follow
	)
	n.uneven, n.tries = keep*n.uneven+o.uneven, keep*n.tries+o.tries-1
	if n.variance == 0 {
		n.latency, n.variance, n.load = o.latency, o.variance, o.startLoad
		n.least, n.rate, n.peak = o.latency+2*math.Sqrt(o.variance), n.load-n.latency, n.load-n.latency
		return
	}
	v, miss := n.variance+drift*drift, o.latency-n.latency
	if miss*miss > 9*(v+o.variance) {
		v += miss * miss // a jump
	}
	gain := v / (v + o.variance)
	n.latency, n.variance, n.load = n.latency+gain*miss, gain*o.variance, n.load+gain*(o.startLoad-n.load)
	surely := n.latency + 2*math.Sqrt(n.variance)
	if slack && !n.crowded {
		n.least = surely
	}
	if !n.crowded {
		n.least += rise * (surely - n.least)
	}
	n.rate += follow * (n.load - n.latency - n.rate)
	// A rate that does not come back shows that less of the latency was a queue.
	lost := max(0, n.peak-n.rate)
	n.least = min(surely, n.least+sink*max(lost, 3*lost-2*yield))
	n.peak = max(n.rate, n.peak-sink*lost, n.load-n.latency-lag)
}

func (n *neighbours) crowd() crowd {
	// A wait in a queue is the sum of many tries, so it evens out latencies. If they
	// still vary much, the queue cannot be long.
	const unqueued, atFirst, firstTries = 0.45, 0.3, 4 // the deviation of their roots without a queue; a first variance, and its weight
	longest := math.Log(unqueued / math.Sqrt((n.uneven+atFirst*firstTries)/(n.tries+firstTries)))
	queue := min(n.latency-n.least, longest)
	if !n.crowded {
		n.entered = n.peak
	}
	n.crowded = longest > shortQueue && math.Abs(n.rate-n.entered) < upheaval && (n.crowded || queue > longQueue)
	share := math.Exp(n.peak + n.latency + max(shortQueue-queue, -yield))
	return crowd{n.crowded && share >= smallLimit, n.latency - queue, max(share, 1)}
}

// served is how many of our tries the downstream works on at once, by Little's law.
func (n *neighbours) served() float64 { return math.Exp(n.rate + n.least) }
