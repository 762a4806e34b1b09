package sorts

import (
	"encoding/binary"
	"math/bits"
	"strings"
	"unsafe"

	"github.com/stride-go/stride/par/internal/slice"
)

// A stringCoder codes a string by where it parts from a random pivot, and by
// the bytes that follow. So a round passes over up to reach bytes that the group
// shares, and splits it at least as well as a round of quicksort would. Its
// depth counts bytes. A code has three fields, from the highest:
//
//   - The rank, a byte. With n bytes in common with the pivot, it is n for a
//     string whose next bytes are not above the pivot's, and otherwise 2×reach − n.
//   - The next bytes of the string, as many as fit, padded with zeros.
//   - How many bytes the string has from there on, up to one more than fit.
//
// A string with reach bytes in common has that rank, and then two bits that say
// whether it is below the pivot, equal to it or above it.
type stringCoder struct {
	keys  []string
	mask  tag
	skip  int // bytes that all keys share, and that depth does not count
	width int // of the second field, in bytes
}

const (
	reach                = 127 // the most for which a rank fits in rankBits
	rankBits, lengthBits = 8, 3
	sideShift            = 64 - rankBits - 2
)

// touchBatch strings, each on a page of its own, still fit the nearest address cache.
const touchBatch = 64

func newStringCoder(keys []string) coder {
	mask := indexMask(len(keys))
	return &stringCoder{keys, mask, longCommonPrefix(keys), (bits.LeadingZeros64(mask) - rankBits - lengthBits) / 8}
}

func (c *stringCoder) lengthShift() uint { return uint(64 - rankBits - 8*c.width - lengthBits) }

func (c *stringCoder) encode(part []tag, depth int, pivot tag) {
	depth += c.skip
	var padded [reach + 8]byte
	p := c.keys[pivot&c.mask]
	pivotLen := copy(padded[:reach], p[depth:])
	pivotWord := func(at int) uint64 { return binary.BigEndian.Uint64(padded[at%(reach+1):]) }
	shift := c.lengthShift() & 63
	text := ^uint64(0) << (shift + lengthBits)
	for i, t := range part {
		if i%touchBatch == 0 {
			c.touch(slice.Block(part, i/touchBatch, touchBatch), depth)
		}
		t &= c.mask
		s := c.keys[t]
		n, most := 0, min(len(s)-depth, pivotLen)
		if unsafe.StringData(s) == unsafe.StringData(p) {
			n = most
		}
		for n+8 <= most && wholeWord(s, depth+n) == pivotWord(n) {
			n += 8
		}
		n = min(n+bits.LeadingZeros64(wordAt(s, depth+n)^pivotWord(n))/8, most)
		if n == reach {
			part[i] = reach<<(64-rankBits) | tag(1+strings.Compare(s[depth+reach:], p[depth+reach:]))<<sideShift | t
			continue
		}
		next := wordAt(s, depth+n)
		rank := n + 2*(reach-n)&-slice.OneIf(next > pivotWord(n))
		part[i] = tag(rank)<<(64-rankBits) | next>>rankBits&text | tag(min(len(s)-depth-n, c.width+1))<<shift | t
	}
}

// touch reads a byte of each string, so that the cache misses overlap. In encode
// each would wait for the last, behind a branch that is hard to predict.
//
//go:noinline
func (c *stringCoder) touch(part []tag, depth int) (sum byte) {
	keys, mask := c.keys, c.mask
	for _, t := range part {
		if s := keys[t&mask]; depth < len(s) {
			sum += s[depth]
		}
	}
	return sum
}

func (c *stringCoder) deeper(t tag, depth int) int {
	rank := int(t >> (64 - rankBits))
	switch {
	case rank == reach:
		return (depth + reach) * slice.OneIf(t>>sideShift%4 != 1)
	case int(t>>c.lengthShift()%(1<<lengthBits)) <= c.width:
		return 0
	}
	return depth + min(rank, 2*reach-rank) + c.width
}

func (c *stringCoder) sortFew(group []tag, depth int) {
	depth += c.skip
	for i := 1; i < len(group); i++ {
		for j := i; j > 0 && c.keys[group[j]&c.mask][depth:] < c.keys[group[j-1]&c.mask][depth:]; j-- {
			group[j], group[j-1] = group[j-1], group[j]
		}
	}
}
