package sorts

import (
	"github.com/stride-go/stride/par/internal/share"
	"github.com/stride-go/stride/par/internal/slice"
)

// A page is part of a range, copied out and ordered by bucket.
type page[E any] struct {
	keys   []E
	starts []uint32 // of each bucket in keys, then len(keys)
}

func (p *page[E]) bucket(b int) []E { return p.keys[p.starts[b]:p.starts[b+1]] }

// addStarts adds a page's starts to those of the whole range.
func addStarts(total []int, starts []uint32) {
	for b, start := range starts {
		total[b] += int(start)
	}
}

// gather copies bucket b of every page to dst.
func gather[E any](dst []E, pages []page[E], b int) {
	for i := range pages {
		dst = dst[copy(dst, pages[i].bucket(b)):]
	}
}

// gatherLarge is gather, from several pages side by side.
func gatherLarge[E slice.Integer](dst []E, pages []page[E], b int) {
	offsets := make([]int, len(pages)+1)
	for i := range pages {
		offsets[i+1] = offsets[i] + len(pages[i].bucket(b))
	}
	share.Each(len(pages), 0, func(i int) { copy(dst[offsets[i]:], pages[i].bucket(b)) })
}
