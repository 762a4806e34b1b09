package sorts

import (
	"math/bits"
	"math/rand/v2"

	"github.com/stride-go/stride/par/internal/share"
)

// A quickSort partitions a slice in place until there are enough
// leaves to sort side by side. It only ever swaps, so it loses no element.
type quickSort[E any] struct {
	cmp     func(a, b E) int
	leaf    func([]E)
	leafLen int // the length aimed at
	at      share.Site
}

// isLeaf reports whether n elements are nearer to leafLen than their halves would be.
func isLeaf(n, leafLen int) bool { return n <= leafLen+leafLen/2 }

func (q *quickSort[E]) sort(s []E) {
	// Good pivots need half this depth. What bad ones leave goes to leaf, which
	// keeps the worst case at n log n.
	leaves := q.divide(s, 2*bits.Len(uint(len(s)/q.leafLen)))
	share.Each(len(leaves), q.at, func(i int) { q.leaf(leaves[i]) })
}

// divide returns the parts of s that are still to be sorted.
func (q *quickSort[E]) divide(s []E, depth int) [][]E {
	if isLeaf(len(s), q.leafLen) || depth == 0 {
		return [][]E{s}
	}
	var sides [2][]E
	var leaves [2][][]E
	sides[0], sides[1] = q.split(s)
	share.Each(2, q.at.With(depth), func(i int) { leaves[i] = q.divide(sides[i], depth-1) })
	return append(leaves[0], leaves[1]...)
}

// split moves a pivot to its place in s, with its equals if they are common,
// and returns what lies on either side.
func (q *quickSort[E]) split(s []E) (less, more []E) {
	// The median of a sample of about √n ÷ 2, gathered at the front.
	mid := 1 << (bits.Len(uint(len(s))) / 2) / 4
	sample := s[:2*mid+1]
	for i := range sample {
		j := i + rand.IntN(len(s)-i)
		s[i], s[j] = s[j], s[i]
	}
	q.leaf(sample)
	pivot := sample[mid]
	common := q.cmp(sample[mid/2], pivot) == 0 || q.cmp(pivot, sample[mid+(mid+1)/2]) == 0
	anyLess, anyMore := q.cmp(sample[0], pivot) != 0, q.cmp(pivot, sample[2*mid]) != 0
	s[0], s[mid] = pivot, s[0]
	rest := s[1:]
	switch {
	case !common:
		n := q.partition(rest, pivot, 0)
		s[0], s[n] = s[n], pivot
		return s[:n], s[n+1:]
	case anyMore && !anyLess: // The second pass is the shorter for taking the greater out first.
		upTo := q.partition(s, pivot, 1)
		return s[:q.partition(s[:upTo], pivot, 0)], s[upTo:]
	}
	n := q.partition(s, pivot, 0)
	return s[:n], s[n+q.partition(s[n:], pivot, 1):]
}

// partition moves the elements for which cmp(element, pivot) < bound to the
// front of s, and counts them.
func (q *quickSort[E]) partition(s []E, pivot E, bound int) int {
	at := q.at.With(-bits.Len(uint(len(s))))
	return partitionInStripes(s, max(len(s)/q.leafLen, 1), share.Balanced, at, func(stripe []E) int {
		return partitionStripe(stripe, pivot, bound, q.cmp)
	})
}

func partitionStripe[E any](s []E, pivot E, bound int, cmp func(a, b E) int) int {
	i, j := 0, len(s)-1
	for {
		for i <= j && cmp(s[i], pivot) < bound {
			i++
		}
		for i < j && cmp(s[j], pivot) >= bound {
			j--
		}
		if i >= j {
			return i
		}
		s[i], s[j] = s[j], s[i]
		i, j = i+1, j-1
	}
}
