package sorts

import "slices"

const (
	// maxKinds is the most different keys for which a search through them all beats codes.
	maxKinds = 8
	// minPerKind keeps a search that fails cheap beside the sort of a short slice.
	minPerKind = 4
)

// sortFewKinds sorts s stably by counting, and returns true, if it has only a few
// different keys. keys may be s itself, and is longer than maxShortSort.
func sortFewKinds[E any, K sortKey](s []E, keys []K) (few bool) {
	var first [maxShortSort]uint8 // Most inputs fail on these, before any memory is taken.
	_, few = findKinds(first[:], keys[:len(first)])
	if !few {
		return false
	}
	withScratch(len(s), func(of []uint8) {
		var starts [maxKinds]int
		starts, few = findKinds(of, keys)
		if few {
			withScratch(len(s), func(old []E) {
				copy(old, s)
				scatter(s, old, of, starts[:])
			})
		}
	})
	return few
}

// findKinds numbers the different keys, notes in of the number of each, and
// returns where each kind starts in sorted order. It fails if there are too many.
func findKinds[K sortKey](of []uint8, keys []K) (starts [maxKinds]int, few bool) {
	var table [maxKinds]K
	var counts [maxKinds]int
	kinds := table[:0]
	for i, key := range keys {
		kind := slices.Index(kinds, key)
		if kind < 0 {
			kind = len(kinds)
			if kind == min(len(keys)/minPerKind, maxKinds) {
				return starts, false
			}
			kinds = append(kinds, key)
		}
		of[i] = uint8(kind)
		counts[kind]++
	}
	for a := range kinds {
		for b := range a {
			if kinds[b] < kinds[a] {
				starts[a] += counts[b]
			} else {
				starts[b] += counts[a]
			}
		}
	}
	return starts, true
}

// scatter copies each element of src to the next place for its group in dst.
func scatter[E any, I int | uint32](dst, src []E, groups []uint8, next []I) {
	for i, group := range groups[:len(src)] {
		dst[next[group]] = src[i]
		next[group]++
	}
}
