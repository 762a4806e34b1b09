package sorts

import (
	"unsafe"

	"github.com/stride-go/stride/par/internal/share"
	"github.com/stride-go/stride/par/internal/slice"
)

const (
	// minSharedPermute is the size in bytes from which elements and tags are
	// unlikely to be in a near cache.
	minSharedPermute = 1 << 21
	// One element in every chainGap starts a chain.
	chainGap = 64
	// chainsAtOnce is about how many cache misses a processor can overlap.
	chainsAtOnce = 16
	// chainBlock chains are a unit of work.
	chainBlock = 128
)

// permute moves the element that tags[i] stands for to s[i]. It overwrites tags.
func permute[E any](s []E, tags []tag) {
	mask, size := indexMask(len(s)), unsafe.Sizeof(s[0])
	switch {
	case uintptr(len(s)) >= minSharedPermute/(size+unsafe.Sizeof(mask)):
		heads := make([]E, slice.Blocks(len(s), chainGap))
		share.For(len(heads), 0, func(lo, hi int) {
			for i := lo; i < hi; i++ {
				heads[i] = s[i*chainGap]
			}
		})
		share.Spread(slice.Blocks(len(heads), chainBlock), func(i int) {
			followChains(s, heads, tags, mask, i*chainBlock, min((i+1)*chainBlock, len(heads)))
		})
		followCycles(s, tags, mask) // those that no chain touched
	case size > maxCopiedSize:
		followCycles(s, tags, mask)
	default:
		withScratch(len(s), func(old []E) {
			copy(old, s)
			for i, t := range tags {
				s[i] = old[t&mask]
			}
		})
	}
}

// followCycles fills each place from its source, and then that source from its
// own, until the cycle closes. The tag of a filled place holds its own index.
func followCycles[E any](s []E, tags []tag, mask tag) {
	for i := range tags {
		start, from := tag(i), tags[i]&mask
		if from == start {
			continue
		}
		first, to := s[start], start
		for ; from != start; to, from = from, tags[from]&mask {
			s[to], tags[to] = s[from], to
		}
		s[to], tags[to] = first, to
	}
}

// followChains does the same for chains lo to hi. A chain is the part of a cycle
// from one multiple of chainGap to the next, whose element is saved in heads.
// Chains share no place, so they can be followed side by side, and several in
// turn: along a single one, each cache miss would wait for the last.
func followChains[E any](s, heads []E, tags []tag, mask tag, lo, hi int) {
	var places [chainsAtOnce]tag
	for open := 0; open > 0 || lo < hi; {
		for ; open < chainsAtOnce && lo < hi; open, lo = open+1, lo+1 {
			places[open] = tag(lo * chainGap)
		}
		for i := open - 1; i >= 0; i-- {
			to := places[i]
			from := tags[to] & mask
			tags[to] = to
			if from%chainGap != 0 {
				s[to], places[i] = s[from], from
				continue
			}
			open--
			s[to], places[i] = heads[from/chainGap], places[open]
		}
	}
}
