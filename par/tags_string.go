package par

import (
	"encoding/binary"
	"math/bits"
	"unsafe"
)

// A stringCoder codes a string by where it parts from a random pivot, and by
// the bytes that follow. So a round passes over any prefix that the group
// shares, and splits it at least as well as a round of quicksort would. Its
// depth counts bytes. A code has three fields, from the highest:
//
//   - The rank, a byte. With n bytes in common with the pivot, it is n for a
//     string that is not above the pivot, and 2×reach − n for one that is.
//   - The next bytes of the string, as many as fit, padded with zeros.
//   - How many bytes the string has from there on, up to one more than fit.
//
// A string with reach bytes in common has that rank, and nothing else.
type stringCoder struct {
	keys  []string
	mask  tag
	width int // of the second field, in bytes
}

const reach, rankBits, lengthBits = 127, 8, 3

func sortedStringTags(keys []string) []tag {
	mask := indexMask(len(keys))
	return sortTags(len(keys), &stringCoder{keys, mask, (bits.LeadingZeros64(mask) - rankBits - lengthBits) / 8})
}

func (c *stringCoder) lengthShift() uint { return uint(64 - rankBits - 8*c.width - lengthBits) }

func (c *stringCoder) encode(part []tag, depth int, pivot tag) {
	keys, mask, width, shift := c.keys, c.mask, c.width, c.lengthShift()&63
	p := keys[pivot&mask][depth:]
	p = p[:min(len(p), reach)]
	text := ^uint64(0) << (shift + lengthBits)
	for i, t := range part {
		t &= mask
		s := keys[t][depth:]
		n := commonPrefix(s, p)
		if n == reach {
			part[i] = reach<<(64-rankBits) | t
			continue
		}
		next, rank := firstBytes(s[n:]), n
		if n < len(s) && (n == len(p) || s[n] > p[n]) {
			rank = 2*reach - n
		}
		part[i] = tag(rank)<<(64-rankBits) | next>>rankBits&text | tag(min(len(s)-n, width+1))<<shift | t
	}
}

func (c *stringCoder) deeper(t tag, depth int) int {
	rank := int(t >> (64 - rankBits))
	switch {
	case rank == reach:
		return depth + reach
	case int(t>>c.lengthShift()%(1<<lengthBits)) <= c.width:
		return 0
	}
	return depth + min(rank, 2*reach-rank) + c.width
}

func (c *stringCoder) sortFew(group []tag, depth int) {
	for i := 1; i < len(group); i++ {
		for j := i; j > 0 && c.keys[group[j]&c.mask][depth:] < c.keys[group[j-1]&c.mask][depth:]; j-- {
			group[j], group[j-1] = group[j-1], group[j]
		}
	}
}

// firstBytes is the first eight bytes of s, padded with zeros, as a big-endian number.
func firstBytes(s string) (word uint64) {
	if len(s) >= 8 {
		return binary.BigEndian.Uint64(unsafe.Slice(unsafe.StringData(s), 8))
	}
	for i := range len(s) {
		word |= uint64(s[i]) << ((56 - 8*i) & 63)
	}
	return word
}

// commonPrefix is the number of bytes at the start of a and b that are the same.
func commonPrefix(a, b string) int {
	n := min(len(a), len(b))
	for i := 0; i < n; i += 8 {
		if diff := firstBytes(a[i:]) ^ firstBytes(b[i:]); diff != 0 {
			return min(n, i+bits.LeadingZeros64(diff)/8)
		}
	}
	return n
}
