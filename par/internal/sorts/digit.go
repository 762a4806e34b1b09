package sorts

import "github.com/stride-go/stride/par/internal/slice"

const (
	// maxDigitBits keeps two tables of counts within a first-level cache.
	maxDigitBits = 11
	maxDigits    = 1 << maxDigitBits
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
