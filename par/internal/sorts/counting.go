package sorts

import (
	"math/rand/v2"
	"slices"
	"sort"
	"sync"

	"github.com/stride-go/stride/par/internal/share"
	"github.com/stride-go/stride/par/internal/slice"
)

const (
	// minNarrow is the length from which the counts of every value cost little beside the keys.
	minNarrow = 4 * maxDigits
	// Keys of up to fewBits take so few partitions that the kernels beat counting.
	fewBits = 4
	// narrowSamples keys show the range of most of a slice to within a bit.
	narrowSamples = 16
	// A countedPart is long beside its counts, and too short to overflow one.
	countedPart = 32 * maxDigits
)

// sortNarrow sorts s, and returns true, if most keys seem to lie so close together
// that counting beats the kernels.
func sortNarrow[E slice.Integer](s []E) bool {
	if len(s) < minNarrow {
		return false
	}
	var sample [narrowSamples]E
	for i := range sample {
		sample[i] = s[rand.IntN(len(s))]
	}
	least, width := extent(sample[:])
	if width <= fewBits || width >= maxDigitBits {
		return false
	}
	margin := (maxDigits - 1<<width) / 2
	least = min(least, least-E(margin)) // unless that wraps round
	if span := maxDigits - 1; least+E(span) < least {
		return false
	}
	sortByCounting(s, least, maxDigitBits)
	return true
}

// sortByCounting counts the 2^width values from least on, and then writes each so
// many times. Only if width is maxDigitBits may there be other keys. Those are set
// aside and sorted.
func sortByCounting[E slice.Integer](s []E, least E, width int) {
	var mu sync.Mutex
	ends := make([]int, 1<<width) // of each value's run, once they are added up
	others := make([][]E, slice.Blocks(len(s), countedPart))
	share.Spread(len(others), func(i int) {
		var c counts
		others[i] = countOrKeep(slice.Block(s, i, countedPart), least, &c)
		mu.Lock()
		defer mu.Unlock()
		for v := range ends {
			ends[v] += int(c[v])
		}
	})
	for v := 1; v < len(ends); v++ {
		ends[v] += ends[v-1]
	}

	rest := s[:0]
	for _, part := range others {
		rest = append(rest, part...)
	}
	sortWide(rest)
	below, _ := slices.BinarySearch(rest, least)
	runs := s[below:][:len(s)-len(rest)]
	copy(s[below+len(runs):], rest[below:])

	share.Pass(len(runs), func(lo, hi int) {
		for v := sort.SearchInts(ends, lo); lo < hi; v++ {
			end := min(ends[v], hi)
			slice.Fill(runs[lo:end], least+E(v))
			lo = end
		}
	})
}

// countOrKeep counts the keys that c has room for, and moves the others to the front of s.
//
//go:noinline
func countOrKeep[E slice.Integer](s []E, least E, c *counts) (others []E) {
	_ = c[0]
	n := 0
	for _, x := range s {
		if v := uint64(x) - uint64(least); v < maxDigits {
			c[v]++
		} else {
			s[n] = x
			n++
		}
	}
	return s[:n]
}
