package sorts

import (
	"cmp"
	"math"
	"math/bits"
	"reflect"
	"unsafe"

	"github.com/stride-go/stride/par/internal/share"
	"github.com/stride-go/stride/par/internal/slice"
)

// toWords writes to words, for each number, an integer of the same order.
// The numbers lie at the start of the same memory.
func toWords[K cmp.Ordered](words []uint64, numbers []K) {
	if unsafe.Sizeof(numbers[0]) == unsafe.Sizeof(words[0]) {
		writeWords(words, orderedOf(numbers))
		return
	}
	withScratch(len(numbers), func(narrow []K) {
		copy(narrow, numbers)
		writeWords(words, orderedOf(narrow))
	})
}

func writeWords(words []uint64, numbers ordered) {
	switch numbers.kind {
	case reflect.Float32:
		floatsToWords(words, as[float32](numbers))
	case reflect.Float64:
		floatsToWords(words, as[float64](numbers))
	case reflect.Int:
		integersToWords(words, as[int](numbers))
	case reflect.Int8:
		integersToWords(words, as[int8](numbers))
	case reflect.Int16:
		integersToWords(words, as[int16](numbers))
	case reflect.Int32:
		integersToWords(words, as[int32](numbers))
	case reflect.Int64:
		integersToWords(words, as[int64](numbers))
	case reflect.Uint:
		integersToWords(words, as[uint](numbers))
	case reflect.Uint8:
		integersToWords(words, as[uint8](numbers))
	case reflect.Uint16:
		integersToWords(words, as[uint16](numbers))
	case reflect.Uint32:
		integersToWords(words, as[uint32](numbers))
	case reflect.Uint64:
		integersToWords(words, as[uint64](numbers))
	default:
		integersToWords(words, as[uintptr](numbers))
	}
}

func integersToWords[I slice.Integer](words []uint64, s []I) {
	sign := uint64(slice.OneIf(^I(0) < 0)) << 63
	share.Pass(len(s), func(lo, hi int) {
		words := words[lo:hi]
		for i, x := range s[lo:hi] {
			words[i] = uint64(x) ^ sign
		}
	})
}

// If floatsToWords were inlined, the calls in its closure would not be.
//
//go:noinline
func floatsToWords[F slice.Float](words []uint64, s []F) {
	share.Pass(len(s), func(lo, hi int) {
		words := words[lo:hi]
		for i, x := range s[lo:hi] {
			switch x := float64(x); { // All NaNs are equal, and so are both zeros.
			case math.IsNaN(x):
				words[i] = 0
			case x == 0:
				words[i] = ordinal(0)
			default:
				words[i] = ordinal(math.Float64bits(x))
			}
		}
	})
}

// ordinal turns the bits of a float into an integer of the same order. It flips
// the sign of a positive number, and every bit of a negative one.
func ordinal(x uint64) uint64 { return x ^ (-(x >> 63) | 1<<63) }

// A wordCoder's codes are the bits of a key's distance from the least key,
// highest first. Its depth counts bits.
type wordCoder struct {
	keys  []uint64
	least uint64
	width int // of the greatest distance
	mask  tag
}

func newWordCoder(keys []uint64) coder {
	least, width := sharedExtent(keys)
	return &wordCoder{keys, least, width, indexMask(len(keys))}
}

func (c *wordCoder) encode(part []tag, depth int, _ tag) {
	keys, least, mask, shift := c.keys, c.least, c.mask, uint(64-c.width+depth)
	for i, t := range part {
		t &= mask
		part[i] = (keys[t]-least)<<(shift&63)&^mask | t
	}
}

func (c *wordCoder) deeper(_ tag, depth int) int {
	depth += bits.LeadingZeros64(c.mask)
	if depth < c.width {
		return depth
	}
	return 0
}

func (c *wordCoder) sortFew(group []tag, _ int) {
	for i := 1; i < len(group); i++ {
		for j := i; j > 0 && c.keys[group[j]&c.mask] < c.keys[group[j-1]&c.mask]; j-- {
			group[j], group[j-1] = group[j-1], group[j]
		}
	}
}
