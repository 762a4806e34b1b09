package sorts

import (
	"math/bits"

	"github.com/stride-go/stride/par/internal/share"
	"github.com/stride-go/stride/par/internal/slice"
)

//go:noinline
func minMax[E slice.Integer](s []E) (least, most E) {
	least, most = s[0], s[0]
	least2, most2 := least, most
	for i := 1; i < len(s); i += 2 {
		a, b := s[i-1], s[i]
		least, most = min(least, a), max(most, a)
		least2, most2 = min(least2, b), max(most2, b)
	}
	last := s[len(s)-1]
	return min(least, least2, last), max(most, most2, last)
}

// extent returns the least key of s and the number of bits in its range.
func extent[E slice.Integer](s []E) (least E, width int) {
	least, most := minMax(s)
	return least, bits.Len64(uint64(most) - uint64(least))
}

// sharedExtent is extent, on parts of s side by side.
func sharedExtent[E slice.Integer](s []E) (least E, width int) {
	ends := make([]E, 2*slice.Blocks(len(s), share.PassBlock))
	share.Pass(len(s), func(lo, hi int) {
		i := 2 * (lo / share.PassBlock)
		ends[i], ends[i+1] = minMax(s[lo:hi])
	})
	return extent(ends)
}
