package sorts

import (
	"slices"
	"sync"

	"github.com/stride-go/stride/par/internal/share"
	"github.com/stride-go/stride/par/internal/slice"
)

// A mergeSort sorts leaves side by side and merges them in rounds. Every merge
// writes to the buffer and is copied back when it is complete, so s holds all
// its elements whenever cmp is running.
type mergeSort[E any] struct {
	s    []E
	cmp  func(a, b E) int
	leaf func([]E) // an unstable sort in place, or nil for a stable sort

	once sync.Once
	buf  []E // mirrors s; made under once by the first merge that needs it
}

// sort sorts s from so many leaves, a power of two.
func (m *mergeSort[E]) sort(leaves int, at share.Site) {
	n := len(m.s)
	share.Each(leaves, at, func(i int) { m.sortLeaf(slice.Cut(n, i, leaves), slice.Cut(n, i+1, leaves)) })
	for width := 1; width < leaves; width *= 2 {
		round := at.With(width)
		share.Each(leaves/(2*width), round, func(pair int) {
			i := 2 * width * pair
			m.merge(slice.Cut(n, i, leaves), slice.Cut(n, i+width, leaves), slice.Cut(n, i+2*width, leaves), n/leaves, round.With(1))
		})
	}
}

func (m *mergeSort[E]) sortLeaf(lo, hi int) {
	switch {
	case m.leaf != nil:
		m.leaf(m.s[lo:hi])
	case hi-lo <= minLeaf:
		slices.SortStableFunc(m.s[lo:hi], m.cmp)
	default:
		mid := lo + (hi-lo)/2
		m.sortLeaf(lo, mid)
		m.sortLeaf(mid, hi)
		m.merge(lo, mid, hi, hi-lo, 0)
	}
}

// merge merges s[lo:mid] and s[mid:hi], side by side in pieces of about the given length.
func (m *mergeSort[E]) merge(lo, mid, hi, piece int, at share.Site) {
	s, cmp := m.s, m.cmp
	if cmp(s[mid], s[mid-1]) >= 0 {
		return
	}
	// The ends that are in place already stay there.
	lo += leading(s[lo:mid-1], s[mid], 1, cmp)
	if cmp(s[hi-1], s[mid-1]) >= 0 {
		hi = mid + 1 + leading(s[mid+1:hi], s[mid-1], 0, cmp)
	}
	if mid-lo == 1 { // A stray needs no buffer.
		x := s[lo]
		copy(s[lo:], s[mid:hi])
		s[hi-1] = x
		return
	}
	if hi-mid == 1 {
		x := s[mid]
		copy(s[lo+1:], s[lo:mid])
		s[lo] = x
		return
	}
	m.once.Do(func() { m.buf = make([]E, len(s)) })
	a, b, out := s[lo:mid], s[mid:hi], m.buf[lo:hi]
	pieces := len(out) / piece
	if pieces < 2 {
		mergeInto(out, a, b, cmp)
		copy(s[lo:hi], out)
		return
	}
	mergePieces(out, a, b, cmp, pieces, at)
	merged := s[lo:hi]
	share.Each(pieces, at.With(1), func(k int) {
		from, to := slice.Cut(len(out), k, pieces), slice.Cut(len(out), k+1, pieces)
		copy(merged[from:to], out[from:to])
	})
}
