package sorts

import (
	"math/rand/v2"
	"sort"
	"sync"

	"github.com/stride-go/stride/par/internal/share"
	"github.com/stride-go/stride/par/internal/slice"
)

const (
	// minNarrow is the length from which the counts of every value cost little beside the keys.
	minNarrow = 4 * maxDigits
	// Keys of up to fewBits take so few partitions that the kernels beat counting.
	fewBits = 5
	// narrowSamples keys show the range of most slices to within a bit.
	narrowSamples = 16
)

// sortNarrow sorts s, and returns true, if its range is so narrow that counting beats the kernels.
func sortNarrow[E slice.Integer](s []E) bool {
	if len(s) < minNarrow {
		return false
	}
	var sample [narrowSamples]E
	for i := range sample {
		sample[i] = s[rand.IntN(len(s))]
	}
	if _, width := extent(sample[:]); width <= fewBits || width > maxDigitBits {
		return false
	}
	least, width := sharedExtent(s)
	if width > maxDigitBits {
		return false
	}
	sortByCounting(s, least, width)
	return true
}

// sortByCounting counts each value, and then writes it so many times. The keys lie
// in a range of width bits, at most maxDigitBits, from least on.
func sortByCounting[E slice.Integer](s []E, least E, width int) {
	var mu sync.Mutex
	ends := make([]int, 1<<width) // of each value's run, once they are added up
	// A part is long beside its counts, so that the lock is mostly free, and too short to overflow one.
	const part = 64 * maxDigits
	share.Spread(slice.Blocks(len(s), part), func(i int) {
		var c counts
		digit[E]{least, 0}.count(slice.Block(s, i, part), &c)
		mu.Lock()
		defer mu.Unlock()
		for v := range ends {
			ends[v] += int(c[v])
		}
	})
	for v := 1; v < len(ends); v++ {
		ends[v] += ends[v-1]
	}
	share.Pass(len(s), func(lo, hi int) {
		for v := sort.SearchInts(ends, lo); lo < hi; v++ {
			end := min(ends[v], hi)
			slice.Fill(s[lo:end], least+E(v))
			lo = end
		}
	})
}
