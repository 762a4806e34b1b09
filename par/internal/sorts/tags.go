package sorts

import (
	"math/bits"
	"math/rand/v2"
	"runtime"
	"sort"

	"github.com/stride-go/stride/par/internal/share"
	"github.com/stride-go/stride/par/internal/slice"
	"github.com/stride-go/stride/par/internal/vector"
	"github.com/stride-go/stride/recycle"
)

// A tag stands for an element while it is sorted. Its low bits are the
// element's index, and the rest is a code that is made from part of its key.
// Sorted as integers, tags are in order of code and then of index, which makes
// the sort stable. Tags that tie get new codes from a later part of the key.
type tag = uint64

// indexMask covers the index in the tags of n elements.
func indexMask(n int) tag { return 1<<bits.Len(uint(n-1)) - 1 }

// number makes tags with no code, for the indexes from first on.
func number(tags []tag, first int) {
	for i := range tags {
		tags[i] = tag(first + i)
	}
}

// A coder makes codes from keys. Depth is how much of their keys a group of
// tags is known to share, in a unit of the coder's choice.
type coder interface {
	// encode sets the codes of part, which lies in a group that holds pivot.
	encode(part []tag, depth int, pivot tag)
	// deeper is the depth of the tags that tie with t, or 0 if their keys are equal.
	deeper(t tag, depth int) int
	// sortFew sorts a group of at most maxFew tags by comparing their keys.
	sortFew(group []tag, depth int)
}

const (
	// maxFew is the largest group for which comparing beats another round of codes.
	maxFew = 6
	// minSharedGroup is the size from which a group repays helpers.
	minSharedGroup = 1 << 13
	// tagBlock is a unit of work on such a group.
	tagBlock = 1 << 11
)

// A tagSort sorts the tags of a coder's keys.
type tagSort struct {
	coder
	mask tag
}

// sortByTags sorts s stably by keys, which may be s itself.
func sortByTags[E any, K sortKey](s []E, keys []K) {
	n := len(s)
	if sortedPrefix(keys) == n {
		return
	}
	withScratch(n, func(tags []tag) {
		share.Pass(n, func(lo, hi int) { number(tags[lo:hi], lo) })
		tagSort{newCoder(keys), indexMask(n)}.sort(tags, 0)
		permute(s, tags)
	})
}

func newCoder[K sortKey](keys []K) coder {
	if isString[K]() {
		return newStringCoder(slice.View[string](keys))
	}
	return newWordCoder(slice.View[uint64](keys))
}

var tagBuffers = recycle.Pool[*cacheSort[tag]]{New: func() *cacheSort[tag] { return new(cacheSort[tag]) }}

// sortTags sorts tags as integers.
func sortTags(tags []tag) {
	switch {
	case len(tags) >= minPaged:
		sortNumbers(tags, sortIntegers)
	case hasKernels[tag]():
		sortByKernels(slice.View[int64](tags), vector.Unsigned[int64]())
	case len(tags) <= maxInsertion:
		insertionSort(tags)
	default: // There may be thousands of groups, so they share the radix sort's buffers.
		buf := tagBuffers.Get()
		buf.sort(tags)
		tagBuffers.Put(buf)
	}
}

// sort sorts a group whose tags are in order of index.
func (ts tagSort) sort(group []tag, depth int) {
	if len(group) <= maxFew {
		ts.sortFew(group, depth)
		return
	}
	for {
		ts.encodeAll(group, depth)
		if sortedPrefix(group) < len(group) {
			break
		}
		if group[0]^group[len(group)-1] > ts.mask {
			ts.breakAllTies(group, depth)
			return
		}
		depth = ts.deeper(group[0], depth)
		if depth == 0 {
			return
		}
	}
	sortTags(group)
	ts.breakAllTies(group, depth)
}

func (ts tagSort) encodeAll(group []tag, depth int) {
	pivot := group[rand.IntN(len(group))]
	if len(group) < minSharedGroup {
		ts.encode(group, depth, pivot)
		return
	}
	share.Each(slice.Blocks(len(group), tagBlock), 0, func(i int) { ts.encode(slice.Block(group, i, tagBlock), depth, pivot) })
}

// breakAllTies is breakTies, on parts of a large group side by side.
func (ts tagSort) breakAllTies(group []tag, depth int) {
	if len(group) < minSharedGroup {
		ts.breakTies(group, depth)
		return
	}
	// The parts are cut between ties, and before any code changes.
	var parts [][]tag
	for size := max(tagBlock, len(group)/(batchesPerProc*runtime.GOMAXPROCS(0))); len(group) > 0; {
		last := group[min(size, len(group))-1] | ts.mask
		end := sort.Search(len(group), func(i int) bool { return group[i] > last })
		parts, group = append(parts, group[:end]), group[end:]
	}
	share.Each(len(parts), 0, func(i int) { ts.breakTies(parts[i], depth) })
}

// breakTies finishes tags, which are in order of their codes at depth.
func (ts tagSort) breakTies(tags []tag, depth int) {
	for i := 1; i < len(tags); i++ {
		first := tags[i-1]
		if first^tags[i] > ts.mask {
			continue
		}
		lo := i - 1
		for i < len(tags) && first^tags[i] <= ts.mask {
			i++
		}
		if next := ts.deeper(first, depth); next > 0 {
			ts.sort(tags[lo:i], next)
		}
	}
}
