package sorts

import (
	"cmp"
	"slices"

	"github.com/stride-go/stride/par/internal/slice"
)

const (
	// minRepaired is the length from which a look at the trend costs little beside a sort.
	minRepaired = 512
	// strayShare is the largest fraction of a slice that is worth setting aside.
	strayShare = 4
	// directRepairs strays are moved one by one, which beats a pass over everything.
	directRepairs = 4
)

// sortNumbers sorts s in a pass or two if it is nearly in order, either way
// round. Otherwise it calls general, which gains nothing from order.
func sortNumbers[E slice.Number](s []E, general func([]E)) {
	if len(s) < minRepaired {
		if firstFall(s) >= 0 {
			general(s)
		}
		return
	}
	// This is trend without its calls, which a short sorted slice would notice.
	rises, falls := 0, 0
	for i, step := 0, (len(s)-1)/trendSamples; i < trendSamples; i++ {
		a, b := s[i*step], s[(i+1)*step]
		rises, falls = rises+slice.OneIf(a < b), falls+slice.OneIf(b < a)
	}
	if min(rises, falls) > mostAgainst {
		general(s)
		return
	}
	if falls > rises {
		reverse(s)
	}
	sorted := sortedPrefix(s)
	if sorted == len(s) || unrotate(s, sorted) {
		return
	}
	if rises+falls < mostlyEqual { // general takes that key out faster.
		general(s)
		return
	}
	for range directRepairs {
		repair(s, sorted)
		sorted += sortedPrefix(s[sorted-1:]) - 1
		if sorted == len(s) {
			return
		}
	}
	kept, ok := setStraysAside(s, sorted)
	if !ok {
		general(s)
		return
	}
	sortNumbers(s[kept:], general)
	mergeStrays(s, kept)
}

// unrotate sorts s if it is two sorted runs that belong the other way round, of
// which s[:sorted] is the first.
func unrotate[E slice.Number](s []E, sorted int) bool {
	if cmp.Less(s[0], s[len(s)-1]) || sortedPrefix(s[sorted:]) < len(s)-sorted {
		return false
	}
	reverse(s[:sorted])
	reverse(s[sorted:])
	reverse(s)
	return true
}

// repair moves s[i] back or s[i-1] on, whichever looks like the stray. s[:i] is
// sorted before and after.
func repair[E slice.Number](s []E, i int) {
	if x := s[i]; i >= 2 && cmp.Less(x, s[i-2]) {
		to, _ := slices.BinarySearch(s[:i], x)
		copy(s[to+1:], s[to:i])
		s[to] = x
		return
	}
	// A search is only a guess in what is not yet sorted, and the next check finds that out.
	x := s[i-1]
	past, _ := slices.BinarySearch(s[i+1:], x)
	copy(s[i-1:], s[i:i+1+past])
	s[i+past] = x
}

// setStraysAside permutes s so that s[:kept] is sorted, given that s[:sorted]
// is. Where two elements are out of order it sets both aside, which takes at
// most twice as many as need be. It gives up when there are too many.
func setStraysAside[E slice.Number](s []E, sorted int) (kept int, ok bool) {
	const slack = 32 // a few strays at the very start say little
	kept = sorted
	for i := sorted; i < len(s); i++ {
		if x := s[i]; kept == 0 || s[kept-1] <= x || !cmp.Less(x, s[kept-1]) {
			s[i], s[kept] = s[kept], x
			kept++
			continue
		}
		kept--
		if i-kept > i/strayShare+slack {
			return 0, false
		}
	}
	return kept, true
}

// mergeStrays merges the short sorted s[kept:] into the sorted s[:kept].
func mergeStrays[E slice.Number](s []E, kept int) {
	strays := slices.Clone(s[kept:])
	for j := len(strays) - 1; j >= 0; j-- {
		x, at := strays[j], kept
		const leap = 32 // a few cache lines
		for at >= leap && cmp.Less(x, s[at-leap]) {
			at -= leap
		}
		for at > 0 && cmp.Less(x, s[at-1]) {
			at--
		}
		copy(s[at+j+1:], s[at:kept])
		s[at+j], kept = x, at
	}
}
