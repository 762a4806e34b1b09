package sorts

import (
	"github.com/stride-go/stride/par/internal/share"
	"github.com/stride-go/stride/par/internal/slice"
)

// partitionInStripes does to s what partition does to a stripe of it: it moves
// some elements to the front, and counts them. The stripes are partitioned side
// by side, and then what lies on the wrong side of the final boundary is exchanged.
func partitionInStripes[E any](s []E, stripes int, style share.Style, at share.Site, partition func(stripe []E) int) (boundary int) {
	fronts := make([]int, stripes)
	share.Run(stripes, share.IndexTask(func(i int) {
		fronts[i] = partition(s[slice.Cut(len(s), i, stripes):slice.Cut(len(s), i+1, stripes)])
	}), style, at)
	for _, n := range fronts {
		boundary += n
	}
	var early, late [][]E // of equal length in all
	for i, n := range fronts {
		lo, hi := slice.Cut(len(s), i, stripes), slice.Cut(len(s), i+1, stripes)
		if from, to := lo+n, min(hi, boundary); from < to {
			early = append(early, s[from:to])
		}
		if from, to := max(lo, boundary), lo+n; from < to {
			late = append(late, s[from:to])
		}
	}
	exchange(early, late, style, at.With(1))
	return boundary
}

// exchange swaps the elements of as with those of bs, which are as many.
func exchange[E any](as, bs [][]E, style share.Style, at share.Site) {
	var pairs [][2][]E
	for len(as) > 0 {
		n := min(len(as[0]), len(bs[0]))
		pairs = append(pairs, [2][]E{as[0][:n], bs[0][:n]})
		as[0], bs[0] = as[0][n:], bs[0][n:]
		if len(as[0]) == 0 {
			as = as[1:]
		}
		if len(bs[0]) == 0 {
			bs = bs[1:]
		}
	}
	share.Run(len(pairs), share.IndexTask(func(k int) {
		a, b := pairs[k][0], pairs[k][1]
		for i := range a {
			a[i], b[i] = b[i], a[i]
		}
	}), style, at)
}
