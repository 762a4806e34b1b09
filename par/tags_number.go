package par

import (
	"math/bits"
)

// An integerCoder's codes are the bits of a key's distance from the least key,
// highest first. Its depth counts bits.
type integerCoder[I integer] struct {
	keys  []I
	least I
	width int // of the greatest distance
	mask  tag
}

func sortedIntegerTags[I integer](keys []I) []tag {
	if sortedPrefix(keys) == len(keys) {
		return nil
	}
	least, width := sharedExtent(keys)
	return sortTags(len(keys), &integerCoder[I]{keys, least, width, indexMask(len(keys))})
}

// sortedFloatTags sorts keys, which are of type F, as unsigned integers U of the same size.
func sortedFloatTags[F float, U uint32 | uint64, K any](keys []K) []tag {
	floats, ordinals := view[F](keys), view[U](keys)
	pass(len(keys), func(lo, hi int) {
		for i := lo; i < hi; i++ {
			switch x := floats[i]; {
			case x != x: // All NaNs are equal, and so are both zeros.
				ordinals[i] = 0
			case x == 0:
				ordinals[i] = ordinal(U(0))
			default:
				ordinals[i] = ordinal(ordinals[i])
			}
		}
	})
	return sortedIntegerTags(ordinals)
}

func (c *integerCoder[I]) encode(part []tag, depth int, _ tag) {
	keys, least, mask, shift := c.keys, uint64(c.least), c.mask, uint(64-c.width+depth)
	for i, t := range part {
		t &= mask
		part[i] = (uint64(keys[t])-least)<<(shift&63)&^mask | t
	}
}

func (c *integerCoder[I]) deeper(_ tag, depth int) int {
	if depth += bits.LeadingZeros64(c.mask); depth < c.width {
		return depth
	}
	return 0
}

func (c *integerCoder[I]) sortFew(group []tag, _ int) {
	for i := 1; i < len(group); i++ {
		for j := i; j > 0 && c.keys[group[j]&c.mask] < c.keys[group[j-1]&c.mask]; j-- {
			group[j], group[j-1] = group[j-1], group[j]
		}
	}
}
