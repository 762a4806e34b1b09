package sorts

import (
	"math/bits"
	"math/rand/v2"
	"runtime"
	"slices"

	"github.com/stride-go/stride/par/internal/share"
	"github.com/stride-go/stride/par/internal/slice"
)

const (
	// Of repeatSamples keys, enoughRepeats must have been seen before. That takes
	// one key that fills a third of the slice, or fewer than about forty in all.
	repeatSamples, enoughRepeats = 32, 10
	// minRepetitive is the length from which the sample costs little.
	minRepetitive = 256
	// minCounted is the length from which counting repeats beats slices.Sort.
	minCounted = 4096
	// golden is 2⁶⁴ ÷ φ. Multiplying by it spreads neighbouring values.
	golden = 0x9e3779b97f4a7c15
)

// A keyTable holds keys at their hash. One that collides is left out.
type keyTable[E slice.Integer] [256]E

type keyCounts [256]int

func slotOf[E slice.Integer](x E) uint8 {
	return uint8(uint64(x) * golden >> 56)
}

// sortRepetitive sorts s, and returns true, if a few keys fill much of it. No
// digit can split their copies, so a radix sort would move them at every level.
// Here they are counted and taken out, the rest is passed to sort as a prefix of
// s, and they are written back.
func sortRepetitive[E slice.Integer](s []E, sort func(rest []E)) bool {
	if len(s) < minRepetitive {
		return false
	}
	var table keyTable[E] // An empty slot counts zeros, if they hash to it.
	repeats := 0
	for i, random := 0, rand.Uint64(); i < repeatSamples; i++ {
		random = random*golden + 1
		at, _ := bits.Mul64(random, uint64(len(s)))
		x := s[at]
		repeats += slice.OneIf(table[slotOf(x)] == x)
		table[slotOf(x)] = x
	}
	switch {
	case repeats < enoughRepeats:
		return false
	case len(s) < minCounted:
		slices.Sort(s)
		return true
	}
	var copies keyCounts
	var rest int
	if len(s) < share.PassBlock*share.PassBlocks {
		rest = table.sift(s, &copies)
	} else {
		rest = siftParts(table, s, &copies)
	}
	sort(s[:rest])
	table.putBack(s, rest, &copies)
	return true
}

// sift adds the table's keys in s to copies, and moves the others to s[:rest].
//
//go:noinline
func (t *keyTable[E]) sift(s []E, copies *keyCounts) (rest int) {
	// Four sets of counts, so that repeats of one key need not wait for each other.
	var n [4]keyCounts
	_ = t[0]
	for i, x := range s {
		if slot := slotOf(x); t[slot] == x {
			n[i%4][slot]++
		} else {
			s[rest] = x
			rest++
		}
	}
	for slot := range copies {
		copies[slot] += n[0][slot] + n[1][slot] + n[2][slot] + n[3][slot]
	}
	return rest
}

// siftParts is sift, on parts of s side by side.
func siftParts[E slice.Integer](t keyTable[E], s []E, copies *keyCounts) (rest int) {
	count := min(len(s)/share.PassBlock, pagesPerProc*runtime.GOMAXPROCS(0))
	parts := make([]struct {
		copies keyCounts
		rest   []E
	}, count)
	share.Spread(count, func(i int) {
		part := s[slice.Cut(len(s), i, count):slice.Cut(len(s), i+1, count)]
		parts[i].rest = part[:t.sift(part, &parts[i].copies)]
	})
	for i := range parts {
		rest += copy(s[rest:], parts[i].rest)
		for slot, n := range &parts[i].copies {
			copies[slot] += n
		}
	}
	return rest
}

// putBack spreads the sorted s[:rest] over s, with the copies of each key in between.
func (t *keyTable[E]) putBack(s []E, rest int, copies *keyCounts) {
	keys := make([]E, 0, repeatSamples+1)
	for slot, key := range t {
		if copies[slot] > 0 {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	end := len(s)
	for _, key := range slices.Backward(keys) {
		below, _ := slices.BinarySearch(s[:rest], key)
		end -= copy(s[end-(rest-below):end], s[below:rest])
		run := s[end-copies[slotOf(key)] : end]
		share.Pass(len(run), func(lo, hi int) { slice.Fill(run[lo:hi], key) })
		end, rest = end-len(run), below
	}
}
