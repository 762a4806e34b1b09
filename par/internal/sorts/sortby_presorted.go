package sorts

import (
	"cmp"
	"sort"
)

const (
	// maxKeyRepairs strays are moved one by one, as when a few were appended to a sorted slice.
	maxKeyRepairs = 8
	// keysPerRepair keys in order earn one more repair. Random keys fall sooner than that.
	keysPerRepair = 8
)

// sortNearlySorted sorts s, and returns true, if its keys always fall, or rise
// but for a few strays. Otherwise it may have moved some elements with their
// keys, but none past an equal one.
func sortNearlySorted[E any, K cmp.Ordered](s []E, keys []K) bool {
	i := sortedPrefix(keys)
	if i == 1 && alwaysFalls(keys) {
		reverse(s)
		return true
	}
	for repairs := 0; i < len(keys); repairs++ {
		if repairs > min(1+i/keysPerRepair, maxKeyRepairs-1) {
			return false
		}
		from, to := strayAt(keys, i)
		shift(s, from, to)
		shift(keys, from, to)
		i = max(i-2, 0)
		i += sortedPrefix(keys[i:])
	}
	return true
}

func alwaysFalls[K cmp.Ordered](keys []K) bool {
	for i := 1; i < len(keys); i++ {
		if !cmp.Less(keys[i], keys[i-1]) {
			return false
		}
	}
	return true
}

// strayAt tells which of the two keys at the first fall looks like the stray, and where it belongs.
func strayAt[K cmp.Ordered](keys []K, i int) (from, to int) {
	if i >= 2 && cmp.Less(keys[i], keys[i-2]) {
		return i, sort.Search(i, func(j int) bool { return cmp.Less(keys[i], keys[j]) })
	}
	for to = i; to+1 < len(keys) && cmp.Less(keys[to+1], keys[i-1]); {
		to++
	}
	return i - 1, to
}

// shift moves s[from] to s[to], and those between them up or down by one.
func shift[E any](s []E, from, to int) {
	x := s[from]
	if to < from {
		copy(s[to+1:], s[to:from])
	} else {
		copy(s[from:to], s[from+1:])
	}
	s[to] = x
}
