package sorts

import (
	"math/bits"
	"runtime"
	"slices"
	"sync"
	"unsafe"

	"github.com/stride-go/stride/par/internal/share"
	"github.com/stride-go/stride/par/internal/slice"
)

const (
	// A page and its copy fit in a second-level cache. Within these bounds there
	// are pagesPerProc for each processor, which balances the load and keeps the
	// workers' buffers a small part of the input.
	minPage, maxPage = 1 << 13, 1 << 17
	pagesPerProc     = 8
	// minPaged is the length from which paging repays its extra pass.
	minPaged = 1 << 16
	// bucketBits aims a partition at buckets of 2^bucketBits elements or a
	// little fewer, which sort within the nearest caches.
	bucketBits = 13
	// minDigitBits keeps a partition of skewed keys moving.
	minDigitBits = 7
	// batchesPerProc is how finely the buckets are shared out.
	batchesPerProc = 32
)

// ordinal turns the bits of a float into an integer of the same order, with NaNs
// at both ends. It flips the sign of a positive number, and every bit of a negative one.
func ordinal[U uint32 | uint64](x U) U {
	top := 8*unsafe.Sizeof(x) - 1
	return x ^ (-(x >> top) | 1<<top)
}

// sortFloats sorts floats as unsigned integers U of the same size.
func sortFloats[F slice.Float, U uint32 | uint64](s []F) {
	keys := slice.View[U](s)
	// Adding the number of positive NaNs wraps their ordinals round to the front.
	// Both steps can be undone.
	top := 8*unsafe.Sizeof(keys[0]) - 1
	nans := U(1<<23 - 1)
	if top == 63 {
		nans = ^U(0) >> 12
	}
	share.Pass(len(keys), func(lo, hi int) {
		part := keys[lo:hi]
		for i, x := range part {
			part[i] = ordinal(x) + nans
		}
	})
	radixSort(keys)
	share.Pass(len(keys), func(lo, hi int) {
		part, top := keys[lo:hi], 8*unsafe.Sizeof(keys[0])-1
		for i, x := range part {
			x -= nans
			part[i] = x ^ (x>>top - 1 | 1<<top)
		}
	})
}

// radixSort sorts s. A long slice is partitioned by its leading digit, a page at
// a time so that the scattered writes stay in cache. Each bucket is then
// gathered from the pages and sorted while it is still in cache.
func radixSort[E slice.Integer](s []E) {
	if len(s) < minPaged {
		var c cacheSort[E]
		c.sort(s)
		return
	}
	procs := runtime.GOMAXPROCS(0)
	size := min(max(len(s)/(pagesPerProc*procs), minPage), maxPage)
	r := &pagedSort[E]{s: s, procs: procs, pageSize: size, spare: make([][]E, slice.Blocks(len(s), size))}
	r.sort(0, len(s))
}

type pagedSort[E slice.Integer] struct {
	s               []E
	procs, pageSize int
	// spare mirrors s, so that sorts of disjoint ranges use disjoint parts of it.
	// The first partition allocates the pages it needs, each on the processor
	// that fills it; later ones lie within its range.
	spare [][]E

	mu   sync.Mutex
	idle []*cacheSort[E] // under mu
}

// A page is part of a range, copied out and ordered by digit.
type page[E any] struct {
	keys   []E
	starts []uint32 // of each bucket in keys, then len(keys)
}

func (p *page[E]) bucket(b int) []E { return p.keys[p.starts[b]:p.starts[b+1]] }

// sort sorts s[lo:hi].
func (r *pagedSort[E]) sort(lo, hi int) {
	s := r.s[lo:hi]
	if len(s) <= r.pageSize {
		r.withCacheSort(func(c *cacheSort[E]) { c.sort(s) })
		return
	}
	if sortedPrefix(s) == len(s) || sortRepetitive(s, func(rest []E) { r.sort(lo, lo+len(rest)) }) {
		return
	}
	least, width := sharedExtent(s)
	if width == 0 {
		return
	}
	digitBits := min(max(bits.Len(uint(len(s)))-bucketBits, minDigitBits), maxDigitBits)
	if width <= maxDigitBits {
		digitBits = width
	}
	d := digit[E]{least, uint(width - digitBits)}
	pages, starts := r.partition(lo, hi, d, 1<<digitBits)

	r.eachBatch(starts, func(first, last int) {
		r.withCacheSort(func(c *cacheSort[E]) {
			for b := first; b < last; b++ {
				switch bucket := s[starts[b]:starts[b+1]]; {
				case d.shift == 0:
					slice.Fill(bucket, least+E(b))
				case len(bucket) <= r.pageSize:
					gather(bucket, pages, b)
					c.sort(bucket)
				default:
					gatherLarge(bucket, pages, b)
				}
			}
		})
	})
	// Large buckets need the spare pages, which are free only now.
	var large []int
	for b := range len(starts) - 1 {
		if d.shift > 0 && starts[b+1]-starts[b] > r.pageSize {
			large = append(large, b)
		}
	}
	share.Spread(len(large), func(i int) { r.sort(lo+starts[large[i]], lo+starts[large[i]+1]) })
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

// partition orders each page of s[lo:hi] by d, into spare, and returns the pages
// and where each bucket belongs, counted from lo. If d is the whole key, the
// counts say everything and no key is copied.
func (r *pagedSort[E]) partition(lo, hi int, d digit[E], buckets int) ([]page[E], []int) {
	first := lo / r.pageSize
	pages := make([]page[E], slice.Blocks(hi, r.pageSize)-first)
	share.Spread(len(pages), func(i int) {
		n := first + i
		base := n * r.pageSize
		whole := slice.Block(r.s, n, r.pageSize)
		from, to := max(lo-base, 0), min(hi-base, len(whole))
		var next counts
		d.count(whole[from:to], &next)
		toOffsets(next[:buckets])
		pages[i].starts = make([]uint32, buckets+1)
		copy(pages[i].starts, next[:buckets])
		pages[i].starts[buckets] = uint32(to - from)
		if d.shift == 0 {
			return
		}
		if r.spare[n] == nil {
			r.spare[n] = make([]E, len(whole))
		}
		pages[i].keys = r.spare[n][from:to]
		d.scatter(pages[i].keys, whole[from:to], &next, maxDigits-1)
	})
	starts := make([]int, buckets+1)
	for _, p := range pages {
		addStarts(starts, p.starts)
	}
	return pages, starts
}

func addStarts(total []int, starts []uint32) {
	for b, start := range starts {
		total[b] += int(start)
	}
}

// eachBatch shares out the buckets in batches of about equal length.
func (r *pagedSort[E]) eachBatch(starts []int, body func(first, last int)) {
	n := starts[len(starts)-1]
	batches := min(batchesPerProc*r.procs, slice.Blocks(n, minPage/2))
	share.Spread(batches, func(i int) {
		first, _ := slices.BinarySearch(starts, slice.Cut(n, i, batches))
		last, _ := slices.BinarySearch(starts, slice.Cut(n, i+1, batches))
		body(first, last)
	})
}

// withCacheSort lends use a cacheSort, so that there are only as many buffers as workers.
func (r *pagedSort[E]) withCacheSort(use func(*cacheSort[E])) {
	var c *cacheSort[E]
	r.mu.Lock()
	if n := len(r.idle); n > 0 {
		c, r.idle = r.idle[n-1], r.idle[:n-1]
	} else {
		c = new(cacheSort[E])
	}
	r.mu.Unlock()
	use(c)
	r.mu.Lock()
	r.idle = append(r.idle, c)
	r.mu.Unlock()
}

// gather copies bucket b of every page to dst.
func gather[E any](dst []E, pages []page[E], b int) {
	for i := range pages {
		dst = dst[copy(dst, pages[i].bucket(b)):]
	}
}

func gatherLarge[E slice.Integer](dst []E, pages []page[E], b int) {
	offsets := make([]int, len(pages)+1)
	for i := range pages {
		offsets[i+1] = offsets[i] + len(pages[i].bucket(b))
	}
	share.Each(len(pages), 0, func(i int) { copy(dst[offsets[i]:], pages[i].bucket(b)) })
}
