package sorts

import (
	"slices"
	"strings"
)

// minTagged is the number of strings from which tags repay making them.
const minTagged = 128

// sortStrings compares where that takes only a few rounds: when s is nearly in
// order, either way round.
func sortStrings(s []string) {
	if len(s) < minTagged {
		slices.Sort(s)
		return
	}
	if sortedPrefix(s) == len(s) {
		return
	}
	if rises, falls := trend(s, strings.Compare); min(rises, falls) <= oneBreak {
		sortByComparison(s, strings.Compare, slices.Sort)
		return
	}
	if sortFewKinds(s, s) {
		return
	}
	b := newBuckets(s, 0)
	if b == nil {
		sortByTags(s, s)
		return
	}
	deal(b, s, func(pages []page[string]) {
		b.each(func(bucket, lo, hi int) {
			gather(s[lo:hi], pages, bucket)
			sortByTags(s[lo:hi], s[lo:hi])
		})
	})
}
