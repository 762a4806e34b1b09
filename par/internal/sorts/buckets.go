package sorts

import (
	"math/rand/v2"
	"unsafe"

	"github.com/stride-go/stride/par/internal/share"
	"github.com/stride-go/stride/par/internal/slice"
)

const (
	// nearBytes is about what stays in a second-level cache while it is sorted.
	nearBytes = 1 << 18
	// stringBytes is a guess at the cache that a string takes, with its header.
	stringBytes = 64
	// Fewer than minBuckets do not repay copying the elements.
	minBuckets = 4
	// A page of so many buckets' length can still be dealt out in cache.
	bucketsPerPage = 2
)

// buckets divides a long slice by ranges of its keys. Sorting tags and then
// moving elements goes to memory at random, which is several times slower than
// copying the elements to their buckets first and sorting each one in cache.
type buckets struct {
	of       []uint8 // each element
	pageSize int
	starts   [][maxBuckets + 1]uint32 // for each page, as in a page
	bounds   [maxBuckets + 1]int      // where each bucket belongs, then the slice's length
}

// newBuckets divides elements of the given size, beside that of their keys. It
// returns nil if they are too few to gain, or their leading words all seem to tie.
func newBuckets[K sortKey](keys []K, elementSize uintptr) *buckets {
	keySize := unsafe.Sizeof(keys[0])
	if isString[K]() {
		keySize = stringBytes
	}
	size := nearBytes / int(elementSize+keySize+unsafe.Sizeof(tag(0)))
	if len(keys) < minBuckets*size {
		return nil
	}
	withWords := leadingWords(keys)
	sample := make([]uint64, samplesPerBucket*min(len(keys)/size+1, maxBuckets))
	for i := range sample {
		at := rand.IntN(len(keys))
		withWords(at, at+1, func(words []uint64) { sample[i] = words[0] })
	}
	r := newRanges(sample)
	if r == nil {
		return nil
	}
	b := &buckets{of: make([]uint8, len(keys)), pageSize: bucketsPerPage * size}
	b.starts = make([][maxBuckets + 1]uint32, slice.Blocks(len(keys), b.pageSize))
	share.Spread(len(b.starts), func(i int) {
		lo, of, starts := i*b.pageSize, slice.Block(b.of, i, b.pageSize), &b.starts[i]
		withWords(lo, lo+len(of), func(words []uint64) { r.classify(of, words, starts) })
		toOffsets(starts[:])
	})
	for i := range b.starts {
		addStarts(b.bounds[:], b.starts[i][:])
	}
	return b
}

// leadingWords returns a function that calls use with a word for each of
// keys[lo:hi]. A greater key never has a smaller word.
func leadingWords[K sortKey](keys []K) func(lo, hi int, use func([]uint64)) {
	if !isString[K]() {
		return func(lo, hi int, use func([]uint64)) { use(slice.View[uint64](keys[lo:hi])) }
	}
	c, pivot, mask := newCoder(keys), tag(rand.IntN(len(keys))), indexMask(len(keys))
	return func(lo, hi int, use func([]uint64)) {
		withScratch(hi-lo, func(tags []tag) {
			number(tags, lo)
			c.encode(tags, 0, pivot)
			for i := range tags {
				tags[i] &^= mask
			}
			use(tags)
		})
	}
}

// deal calls use with a copy of s in pages, each in order of bucket and then of index.
func deal[E any](b *buckets, s []E, use func([]page[E])) {
	withScratch(len(s), func(room []E) {
		pages := make([]page[E], len(b.starts))
		share.Spread(len(pages), func(i int) {
			next := b.starts[i]
			dst := slice.Block(room, i, b.pageSize)
			scatter(dst, slice.Block(s, i, b.pageSize), slice.Block(b.of, i, b.pageSize), next[:])
			pages[i] = page[E]{dst, b.starts[i][:]}
		})
		use(pages)
	})
}

// each calls body with every bucket that is not empty, and its place in the slice.
func (b *buckets) each(body func(bucket, lo, hi int)) {
	var filled []int
	for i := range maxBuckets {
		if b.bounds[i] < b.bounds[i+1] {
			filled = append(filled, i)
		}
	}
	share.Spread(len(filled), func(i int) { body(filled[i], b.bounds[filled[i]], b.bounds[filled[i]+1]) })
}
