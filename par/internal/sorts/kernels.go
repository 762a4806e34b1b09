package sorts

import (
	"math/bits"
	"runtime"
	"slices"
	"sync/atomic"

	"github.com/stride-go/stride/par/internal/share"
	"github.com/stride-go/stride/par/internal/vector"
)

const (
	// minSharedKeys take one processor about as long as share.WorthHelp.
	minSharedKeys = 1 << 15
	// minKeyLeaf keys take some ten microseconds, far longer than it takes to hand them over.
	minKeyLeaf = 1 << 13
	// stripesPerProc lets the others make up for a helper that starts late.
	stripesPerProc = 4
	// A leaf is about one of partsPerProc parts of a processor's share of what is left,
	// so the others have work for as long as it takes.
	partsPerProc = 2
)

// sortByKernels sorts s in place, in the order that code gives it. A long slice is
// partitioned in rounds into leaves, which are sorted side by side.
func sortByKernels[K vector.Key](s []K, code vector.Code[K]) {
	recode(s, code)
	defer recode(s, code.Inverse())
	if len(s) < minSharedKeys || runtime.GOMAXPROCS(0) == 1 {
		vector.Sort(s)
		return
	}
	procs := runtime.GOMAXPROCS(0)
	leaves := divideKeys(s, procs)
	// The longest go first, so that the short ones even out the end.
	slices.SortFunc(leaves, func(a, b []K) int { return len(b) - len(a) })
	var taken atomic.Int32
	share.Spread(len(leaves), func(int) { vector.Sort(leaves[taken.Add(1)-1]) })
}

// divideKeys returns the parts of s that are still to be sorted. A leaf is sorted
// depth first, which uses the caches better than a round does. So the first leaves
// are long, and the later ones shrink with what is left.
func divideKeys[K vector.Key](s []K, procs int) (leaves [][]K) {
	shortest := max(len(s)/(leavesPerProc*procs), minKeyLeaf)
	long := [][]K{s}
	// Good pivots need half as many rounds. What bad ones leave is a leaf.
	for rounds := 2 * bits.Len(uint(len(s)/shortest)); rounds > 0 && len(long) > 0; rounds-- {
		stripes := 1
		if len(long) < procs {
			stripes = stripesPerProc * procs / len(long)
		}
		sides := make([][]K, 2*len(long))
		share.Spread(len(long), func(i int) { sides[2*i], sides[2*i+1] = splitKeys(long[i], stripes) })
		left := 0
		for _, side := range sides {
			left += len(side)
		}
		long = nil
		for _, side := range sides {
			if !isLeaf(len(side), max(left/(partsPerProc*procs), shortest)) {
				long = append(long, side)
			} else if len(side) > 1 {
				leaves = append(leaves, side)
				left -= len(side)
			}
		}
	}
	return append(leaves, long...)
}

// splitKeys partitions s in up to so many stripes, and returns what is still to be sorted.
func splitKeys[K vector.Key](s []K, stripes int) (less, more []K) {
	return vector.Split(s, func(s []K, pivot K) int {
		return partitionInStripes(s, max(min(stripes, len(s)/minKeyLeaf), 1), share.Heavy, 0, func(stripe []K) int {
			return vector.Partition(stripe, pivot)
		})
	})
}
