package sorts

import (
	"math/bits"

	"github.com/stride-go/stride/par/internal/slice"
)

const (
	// spareBits is how many more bits are sorted than it takes to number the
	// keys. With four, about one random key in thirty is left out of order.
	spareBits = 4
	// maxInsertion is the longest group that is sorted by insertion.
	maxInsertion = 32
)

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
		c.count(s, least, width)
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

// count is sortByCounting without its setup, which a short slice would notice.
func (c *cacheSort[E]) count(s []E, least E, width int) {
	clear(c.low[:1<<width])
	digit[E]{least, 0}.count(s, &c.low)
	for v, n := range c.low[:1<<width] {
		slice.Fill(s[:n], least+E(v))
		s = s[n:]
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
