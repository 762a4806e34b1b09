package sorts

import (
	"sort"

	"github.com/stride-go/stride/par/internal/share"
	"github.com/stride-go/stride/par/internal/slice"
)

// mergePieces is mergeInto, in pieces that run side by side.
func mergePieces[E any](out, a, b []E, cmp func(a, b E) int, pieces int, at share.Site) {
	// fromA[k] elements of a come before piece k. Each is searched for between
	// the last and the most that a piece can add, so that the pieces tile a and b
	// whatever cmp answers.
	fromA := make([]int, pieces+1)
	for k := 1; k <= pieces; k++ {
		start, end := slice.Cut(len(out), k-1, pieces), slice.Cut(len(out), k, pieces)
		least, most := max(fromA[k-1], end-len(b)), min(fromA[k-1]+end-start, len(a))
		fromA[k] = least + sort.Search(most-least, func(i int) bool {
			return cmp(b[end-least-i-1], a[least+i]) < 0
		})
	}
	share.Each(pieces, at, func(k int) {
		start, end := slice.Cut(len(out), k, pieces), slice.Cut(len(out), k+1, pieces)
		mergeInto(out[start:end], a[fromA[k]:fromA[k+1]], b[start-fromA[k]:end-fromA[k+1]], cmp)
	})
}

// mergeInto merges a and b into out, taking from a where they are equal.
func mergeInto[E any](out, a, b []E, cmp func(a, b E) int) {
	// After this many from one side, the rest of the streak is found by search.
	const streak = 12
	for len(a) > 0 && len(b) > 0 {
		i, j := mergeSteps(out[:min(streak, len(out))], a, b, cmp)
		a, b, out = a[i:], b[j:], out[i+j:]
		if j == 0 {
			n := copy(out, a[:leading(a, b[0], 1, cmp)])
			a, out = a[n:], out[n:]
		} else if i == 0 {
			n := copy(out, b[:leading(b, a[0], 0, cmp)])
			b, out = b[n:], out[n:]
		}
	}
	copy(out[copy(out, a):], b)
}

// mergeSteps fills out until it is full or a side is used up, and returns how
// many it took from each.
func mergeSteps[E any](out, a, b []E, cmp func(a, b E) int) (i, j int) {
	for k := range out {
		if cmp(b[j], a[i]) < 0 {
			out[k] = b[j]
			j++
			if j == len(b) {
				break
			}
		} else {
			out[k] = a[i]
			i++
			if i == len(a) {
				break
			}
		}
	}
	return i, j
}

// leading counts the elements at the front of the sorted s for which
// cmp(element, x) < bound: with 0 those before x, with 1 its equals too. Its cost
// is logarithmic in the answer.
func leading[E any](s []E, x E, bound int, cmp func(a, b E) int) int {
	lo, step := 0, 1
	for ; step <= len(s)-lo && cmp(s[lo+step-1], x) < bound; step *= 2 {
		lo += step
	}
	return lo + sort.Search(min(step-1, len(s)-lo), func(i int) bool { return cmp(s[lo+i], x) >= bound })
}
