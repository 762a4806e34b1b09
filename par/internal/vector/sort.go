package vector

import (
	"math/bits"
	"math/rand/v2"
	"slices"
	"unsafe"
)

// Sort sorts s in place, in O(n log n) time. It allocates nothing.
func Sort[K Key](s []K) {
	if len(s) <= mostRows*lanes[K]() {
		sortShort(s)
		return
	}
	q := quicksort[K]{s: s, lanes: lanes[K](), random: random(rand.Uint64())}
	// Good pivots need under half of this depth.
	q.sort(0, len(s), 2*bits.Len(uint(len(s))))
}

// Partition moves the keys below pivot to the front of s, and counts them.
func Partition[K Key](s []K, pivot K) int { return partition(s, pivot, new(workspace)) }

// FirstFall is the index of the first key that is above the next, or -1.
func FirstFall[K Key](s []K) int { return firstFallPortable(s, risingRounds(s)) }

// rowsFor is the size of the smallest network that takes n keys.
func rowsFor(n, lanes int) int {
	rows := fewestRows
	if n > fewestRows*lanes {
		rows = 2 * fewestRows
	}
	if n > 2*fewestRows*lanes {
		rows = mostRows
	}
	return rows
}

// sortShort sorts at most mostRows vectors, in a copy that is padded with the greatest key.
func sortShort[K Key](s []K) {
	var room [mostRows * widestVector / 8]int64
	rows := rowsFor(len(s), lanes[K]())
	padded := unsafe.Slice((*K)(unsafe.Pointer(&room)), rows*lanes[K]())
	for i := copy(padded, s); i < len(padded); i++ {
		padded[i] = ^least[K]()
	}
	network(padded, rows)
	copy(s, padded)
}

// A quicksort sorts a slice that is longer than the largest network.
type quicksort[K Key] struct {
	s      []K
	lanes  int
	random random
	workspace
}

// sort sorts s[lo:hi]. No key before that range is greater than one in it, and no
// key after it is less. What is left after depth partitions goes to package slices.
func (q *quicksort[K]) sort(lo, hi, depth int) {
	for ; hi-lo > mostRows*q.lanes; depth-- {
		s := q.s[lo:hi]
		if depth == 0 {
			slices.Sort(s)
			return
		}
		less, more := split(s, &q.random, func(s []K, pivot K) int { return partition(s, pivot, &q.workspace) })
		q.sort(lo, lo+less, depth-1)
		lo += more
	}
	if hi-lo > 1 {
		// The network takes some neighbours too. Sorting leaves each of them in its own range.
		rows := rowsFor(hi-lo, q.lanes)
		lo = min(lo, len(q.s)-rows*q.lanes)
		network(q.s[lo:lo+rows*q.lanes], rows)
	}
}

// Split is one step of [Sort], by a function that does what [Partition] does. It
// returns the two parts of s that are still to be sorted, each shorter than s.
// s has at least nine keys.
func Split[K Key](s []K, partition func(s []K, pivot K) int) (less, more []K) {
	r := random(rand.Uint64())
	i, j := split(s, &r, partition)
	return s[:i], s[j:]
}

// split leaves s[:less] and s[more:] to be sorted. What lies between is in its place.
func split[K Key](s []K, r *random, partition func(s []K, pivot K) int) (less, more int) {
	pivot, common := choosePivot(s, r)
	if common && FirstFall(s) < 0 {
		return 0, len(s)
	}
	less = partition(s, pivot)
	switch {
	case !common:
		return less, less
	case pivot == ^least[K]():
		return less, len(s)
	}
	return less, less + partition(s[less:], pivot+1) // This sets the pivot's copies aside.
}
