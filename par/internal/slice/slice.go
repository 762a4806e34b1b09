// Package slice has the small helpers that the packages of par have in common.
package slice

import "unsafe"

// Blocks is the number of blocks of the given size that hold n elements.
func Blocks(n, size int) int { return n/size + min(n%size, 1) }

// Block is block i of s. The last may be short.
func Block[E any](s []E, i, size int) []E {
	s = s[i*size:]
	return s[:min(size, len(s))]
}

// Cut is where part i begins when n elements are split into even parts.
func Cut(n, i, parts int) int { return i*(n/parts) + min(i, n%parts) }

// View is the memory of s as as many elements of another type, which is no
// larger and has its pointers in the same places.
func View[To, From any](s []From) []To {
	return unsafe.Slice((*To)(unsafe.Pointer(unsafe.SliceData(s))), len(s))
}

// Fill sets every element of s to x.
func Fill[E any](s []E, x E) {
	const (
		byLoop   = 32   // Beyond so many elements, copying is faster.
		mostCopy = 2048 // A source of this length stays in the nearest cache.
	)
	done := min(len(s), byLoop)
	for i := range s[:done] {
		s[i] = x
	}
	for done < len(s) {
		done += copy(s[done:], s[:min(done, mostCopy)])
	}
}

// OneIf is 1 if b and otherwise 0. It compiles to no branch.
func OneIf(b bool) int {
	if b {
		return 1
	}
	return 0
}
