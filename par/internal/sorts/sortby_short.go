package sorts

import (
	"cmp"
	"sort"

	"github.com/stride-go/stride/par/internal/share"
	"github.com/stride-go/stride/par/internal/slice"
)

// maxShortSort is the longest slice whose keys SortBy keeps on the stack.
const maxShortSort = 32

func sortShortBy[E any, K cmp.Ordered](s []E, key func(E) K) {
	defer share.WrapPanic()
	var keyRoom [maxShortSort]K
	keys := keyRoom[:len(s)]
	for i := range keys {
		keys[i] = key(s[i])
	}
	fall := firstFall(keys)
	if fall < 0 {
		return
	}
	if firstFall(keys[fall+1:]) < 0 { // Perhaps there is just one stray.
		from, to := strayAt(keys, fall+1)
		shift(s, from, to)
		shift(keys, from, to)
		if firstFall(keys) < 0 {
			return
		}
	}
	var tagRoom [maxShortSort]tag
	tags := tagRoom[:len(s)]
	if isString[K]() {
		tagStrings(tags, slice.View[string](keys))
	} else {
		tagByRank(tags, keys)
	}
	followCycles(s, tags, maxShortSort-1)
}

// tagByRank compares every pair. For a few numbers that is quicker than any
// search, since nothing waits for a result.
func tagByRank[K cmp.Ordered](tags []tag, keys []K) {
	for i, key := range keys {
		rank := i
		for _, earlier := range keys[:i] {
			rank -= slice.OneIf(cmp.Less(key, earlier))
		}
		for _, later := range keys[i+1:] {
			rank += slice.OneIf(cmp.Less(later, key))
		}
		tags[rank] = tag(i)
	}
}

// tagStrings counts a few kinds, and otherwise inserts by binary search, which
// makes about the fewest comparisons.
func tagStrings(tags []tag, keys []string) {
	var of [maxShortSort]uint8
	if next, few := findKinds(of[:], keys); few {
		for i, kind := range of[:len(keys)] {
			tags[next[kind]] = tag(i)
			next[kind]++
		}
		return
	}
	for i, key := range keys {
		at := sort.Search(i, func(j int) bool { return keys[tags[j]] > key })
		copy(tags[at+1:], tags[at:i])
		tags[at] = tag(i)
	}
}
