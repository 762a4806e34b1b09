package sorts

import (
	"math/bits"
	"slices"

	"github.com/stride-go/stride/par/internal/slice"
)

const (
	// maxBuckets lets a byte name a bucket.
	maxBuckets = 256
	// samplesPerBucket words make the buckets about equal.
	samplesPerBucket = 8
	// With 2^cellBits cells, one in 64 holds the start of a bucket.
	cellBits = 14
	// straddles marks such a cell. The bucket of that number is always searched for.
	straddles = maxBuckets - 1
)

// ranges assigns words to buckets, which hold about equally many.
type ranges struct {
	firsts [maxBuckets]uint64 // of each bucket; where they repeat, buckets stay empty
	// cells cuts the words from least on into even parts, and has the bucket of
	// each. Unless the words are bunched, that spares most of them a search.
	cells [1 << cellBits]uint8
	least uint64
	shift uint
}

// newRanges has a bucket for each samplesPerBucket words of sample, which it
// sorts. It returns nil if they are all equal.
func newRanges(sample []uint64) *ranges {
	slices.Sort(sample)
	least, width := extent(sample)
	if width == 0 {
		return nil
	}
	r := &ranges{least: least, shift: uint(max(width-cellBits, 0))}
	for b := 1; b < maxBuckets; b++ {
		r.firsts[b] = sample[b*len(sample)/maxBuckets/samplesPerBucket*samplesPerBucket]
	}
	from := 0
	for b, first := range r.firsts[1:] {
		at := int((first - least) >> r.shift)
		slice.Fill(r.cells[min(from, at):at], uint8(b))
		r.cells[at], from = straddles, at+1
	}
	slice.Fill(r.cells[from:], straddles)
	return r
}

// classify notes and counts the bucket of each word.
func (r *ranges) classify(of []uint8, words []uint64, counts *[maxBuckets + 1]uint32) {
	of, least, shift := of[:len(words)], r.least, r.shift&63
	for i, x := range words {
		b := uint8(straddles)
		if cell := (x - least) >> shift; x >= least && cell < uint64(len(r.cells)) {
			b = r.cells[cell]
		}
		if b == straddles {
			b = r.search(x)
		}
		of[i] = b
		counts[b]++
	}
}

// search is a binary search with no branch to mispredict.
func (r *ranges) search(x uint64) (b uint8) {
	for step := uint8(maxBuckets / 2); step > 0; step /= 2 {
		_, below := bits.Sub64(x, r.firsts[b+step], 0)
		b += step & uint8(below-1)
	}
	return b
}
