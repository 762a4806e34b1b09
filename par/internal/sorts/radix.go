package sorts

import (
	"math/bits"
	"runtime"
	"slices"
	"sync"

	"github.com/stride-go/stride/par/internal/share"
	"github.com/stride-go/stride/par/internal/slice"
)

const (
	// minRadixSort is the length from which a radix sort repays its buffers.
	minRadixSort = 512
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
	// minBatch elements take long enough to be worth handing over.
	minBatch = 1 << 12
)

// radixSort sorts s where there are no kernels for it. A long slice is
// partitioned by its leading digit, a page at a time so that the scattered writes
// stay in cache. Each bucket is then gathered from the pages and sorted while it is
// still in cache.
func radixSort[E slice.Integer](s []E) {
	if len(s) < minRadixSort {
		slices.Sort(s)
		return
	}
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
	if width <= maxDigitBits {
		sortByCounting(s, least, width)
		return
	}
	digitBits := min(max(bits.Len(uint(len(s)))-bucketBits, minDigitBits), maxDigitBits)
	d := digit[E]{least, uint(width - digitBits)}
	pages, starts := r.partition(lo, hi, d, 1<<digitBits)

	r.eachBatch(starts, func(first, last int) {
		r.withCacheSort(func(c *cacheSort[E]) {
			for b := first; b < last; b++ {
				if bucket := s[starts[b]:starts[b+1]]; len(bucket) <= r.pageSize {
					gather(bucket, pages, b)
					c.sort(bucket)
				} else {
					gatherLarge(bucket, pages, b)
				}
			}
		})
	})
	// Large buckets need the spare pages, which are free only now.
	var large []int
	for b := range len(starts) - 1 {
		if starts[b+1]-starts[b] > r.pageSize {
			large = append(large, b)
		}
	}
	share.Spread(len(large), func(i int) { r.sort(lo+starts[large[i]], lo+starts[large[i]+1]) })
}

// partition orders each page of s[lo:hi] by d, into spare, and returns the pages
// and where each bucket belongs, counted from lo.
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

// eachBatch shares out the buckets in batches of about equal length.
func (r *pagedSort[E]) eachBatch(starts []int, body func(first, last int)) {
	n := starts[len(starts)-1]
	batches := min(batchesPerProc*r.procs, slice.Blocks(n, minBatch))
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
