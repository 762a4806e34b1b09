package sorts

import (
	"math/bits"

	"github.com/stride-go/stride/par/internal/slice"
)

const (
	// maxDigitBits keeps two tables of counts within a first-level cache.
	maxDigitBits = 11
	maxDigits    = 1 << maxDigitBits
	// spareBits is how many more bits are sorted than it takes to number the
	// keys. With four, about one random key in thirty is left out of order.
	spareBits = 4
	// maxInsertion is the longest group that is sorted by insertion.
	maxInsertion = 32
)

type counts [maxDigits]uint32

// A digit is the bits of a key from shift up, counted from the least key. That
// subtraction orders signed keys, and skips the bits that all keys share.
type digit[E slice.Integer] struct {
	least E
	shift uint
}

func (d digit[E]) of(x E) uint64 { return (uint64(x) - uint64(d.least)) >> (d.shift & 63) }

// The loops below are kept out of line, where each has the registers to itself.

//go:noinline
func (d digit[E]) count(s []E, c *counts) {
	_ = c[0]
	for _, x := range s {
		c[d.of(x)%maxDigits]++
	}
}

// countTwo counts the digit's low bits in low, and the rest in high.
//
//go:noinline
func (d digit[E]) countTwo(s []E, low, high *counts, lowBits uint) {
	_, _ = low[0], high[0]
	mask := (uint64(1)<<lowBits - 1) % maxDigits
	for _, x := range s {
		v := d.of(x)
		low[v&mask]++
		high[v>>(lowBits&63)%maxDigits]++
	}
}

// scatter copies src to dst in order of the masked digit, keeping the order of equals.
//
//go:noinline
func (d digit[E]) scatter(dst, src []E, next *counts, mask uint64) {
	_ = next[0]
	mask %= maxDigits
	for _, x := range src {
		v := d.of(x) & mask
		at := next[v]
		next[v] = at + 1
		dst[at] = x
	}
}

// toOffsets replaces each count with the sum of those before it.
func toOffsets(c []uint32) {
	var sum uint32
	for i, n := range c {
		c[i] = sum
		sum += n
	}
}

// A cacheSort sorts slices that fit in cache, on one goroutine.
type cacheSort[E slice.Integer] struct {
	buf       []E
	low, high counts
}

// sort orders s by just enough leading bits to tell most keys apart, in two
// passes, and then sorts the groups that share those bits and need it.
func (c *cacheSort[E]) sort(s []E) {
	if len(s) <= maxInsertion {
		insertionSort(s)
		return
	}
	if sortRepetitive(s, c.sort) {
		return
	}
	least, width := extent(s)
	lengthBits := bits.Len(uint(len(s)))
	if width == 0 {
		return
	}
	if width <= min(lengthBits, maxDigitBits) {
		sortByCounting(s, least, width)
		return
	}
	if len(c.buf) < len(s) {
		c.buf = make([]E, max(len(s), len(c.buf)*3/2))
	}
	used := min(width, lengthBits+spareBits, 2*maxDigitBits)
	lowBits := uint(used / 2)
	low, high := c.low[:1<<lowBits], c.high[:1<<(uint(used)-lowBits)]
	clear(low)
	clear(high)
	d, buf := digit[E]{least, uint(width - used)}, c.buf[:len(s)]
	d.countTwo(s, &c.low, &c.high, lowBits)
	toOffsets(low)
	toOffsets(high)
	d.scatter(buf, s, &c.low, 1<<lowBits-1)
	digit[E]{least, d.shift + lowBits}.scatter(s, buf, &c.high, maxDigits-1)
	if d.shift > 0 {
		c.sortGroups(s, d)
	}
}

// sortGroups finishes s, which is in order of d.
func (c *cacheSort[E]) sortGroups(s []E, d digit[E]) {
	for {
		i := firstFall(s)
		if i < 0 {
			return
		}
		group, lo, hi := d.of(s[i]), i, i+2
		for lo > 0 && d.of(s[lo-1]) == group {
			lo--
		}
		for hi < len(s) && d.of(s[hi]) == group {
			hi++
		}
		if hi-lo == 2 {
			s[i], s[i+1] = s[i+1], s[i]
		} else {
			c.sort(s[lo:hi])
		}
		s = s[hi:]
	}
}

func insertionSort[E slice.Integer](s []E) {
	for i := 1; i < len(s); i++ {
		x, j := s[i], i
		for ; j > 0 && x < s[j-1]; j-- {
			s[j] = s[j-1]
		}
		s[j] = x
	}
}
