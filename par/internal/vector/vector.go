// Package vector sorts signed integers of 32 and 64 bits on one goroutine, by a
// quicksort whose steps use AVX-512 or AVX2. ../sorts/DESIGN.md explains it.
//
// Every function works on any processor, but without those instructions [Sort]
// is no faster than package slices.
package vector

import "unsafe"

// A Key is what the kernels sort. A [Code] turns other numbers into keys.
type Key interface{ int32 | int64 }

// A Set is a set of instructions.
type Set int

// Every processor that has a set has the earlier ones too.
const (
	Portable Set = iota
	AVX2
	AVX512
)

func (s Set) String() string { return [...]string{"portable", "AVX2", "AVX-512"}[s] }

// Active is the set in use: the best that the processor has. Only tests change it.
var Active = best()

// Sets lists the sets that the processor has.
func Sets() []Set { return []Set{Portable, AVX2, AVX512}[:best()+1] }

const (
	// A network sorts fewestRows to mostRows vectors, by powers of two. A partition
	// needs at least mostRows.
	fewestRows, mostRows = 4, 16
	// widestVector is the size of an AVX-512 vector, in bytes.
	widestVector = 64
)

// lanes is how many keys a vector holds.
func lanes[K Key]() int {
	if Active == AVX512 {
		return widestVector / int(unsafe.Sizeof(K(0)))
	}
	return widestVector / 2 / int(unsafe.Sizeof(K(0)))
}

// A workspace is the memory of a partition, which outlasts a pause of its kernel.
type workspace struct {
	saved [4]int
	held  [3 * mostRows / 2 * widestVector]byte
}
