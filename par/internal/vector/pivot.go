package vector

import (
	"math/bits"
)

const (
	// From minSampled keys on, a more even split repays sorting a sample.
	minSampled = 4096
	// sampleKeys is the size of that sample. It fills a network in every set.
	sampleKeys = 64
)

// random is a linear congruential generator, which costs less than a call of package rand.
type random uint64

func (r *random) below(n int) int {
	*r = *r*6364136223846793005 + 1 // Knuth's multiplier
	i, _ := bits.Mul64(uint64(*r), uint64(n))
	return int(i)
}

// choosePivot returns a pivot near the median of s, such that some keys are below it
// and some are not. If it sees only one key, it returns that, and common is true.
func choosePivot[K Key](s []K, r *random) (pivot K, common bool) {
	var low, high K
	if len(s) < minSampled {
		// The median of three medians of three.
		step := len(s) / 9
		s = s[r.below(step):]
		a := median(s[0], s[3*step], s[6*step])
		b := median(s[step], s[4*step], s[7*step])
		c := median(s[2*step], s[5*step], s[8*step])
		low, pivot, high = min(a, b, c), median(a, b, c), max(a, b, c)
	} else {
		var sample [sampleKeys]K
		for i := range sample {
			sample[i] = s[r.below(len(s))]
		}
		network(sample[:], sampleKeys/lanes[K]())
		low, pivot, high = sample[0], sample[sampleKeys/2], sample[sampleKeys-1]
	}
	if low == pivot && pivot < high {
		return pivot + 1, false
	}
	return pivot, low == high
}

func median[K Key](a, b, c K) K { return max(min(a, b), min(max(a, b), c)) }
