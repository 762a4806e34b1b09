package sorts

import (
	"math/bits"
	"runtime"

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
)

// sortByKernels sorts s in place, in the order that code gives it. A long slice is
// partitioned in rounds until there are enough leaves to sort side by side.
func sortByKernels[K vector.Key](s []K, code vector.Code[K]) {
	recode(s, code)
	defer recode(s, code.Inverse())
	if len(s) < minSharedKeys || runtime.GOMAXPROCS(0) == 1 {
		vector.Sort(s)
		return
	}
	leaves := divideKeys(s, runtime.GOMAXPROCS(0))
	share.Spread(len(leaves), func(i int) { vector.Sort(leaves[i]) })
}

// divideKeys returns the parts of s that are still to be sorted.
func divideKeys[K vector.Key](s []K, procs int) (leaves [][]K) {
	leafLen := max(len(s)/(leavesPerProc*procs), minKeyLeaf)
	long := [][]K{s}
	// Good pivots need half as many rounds. What bad ones leave is a leaf.
	for rounds := 2 * bits.Len(uint(len(s)/leafLen)); rounds > 0 && len(long) > 0; rounds-- {
		stripes := 1
		if len(long) < procs {
			stripes = stripesPerProc * procs / len(long)
		}
		sides := make([][]K, 2*len(long))
		share.Spread(len(long), func(i int) { sides[2*i], sides[2*i+1] = splitKeys(long[i], stripes) })
		long = nil
		for _, side := range sides {
			if !isLeaf(len(side), leafLen) {
				long = append(long, side)
			} else if len(side) > 1 {
				leaves = append(leaves, side)
			}
		}
	}
	return append(long, leaves...)
}

// splitKeys partitions s in up to so many stripes, and returns what is still to be sorted.
func splitKeys[K vector.Key](s []K, stripes int) (less, more []K) {
	return vector.Split(s, func(s []K, pivot K) int {
		return partitionInStripes(s, max(min(stripes, len(s)/minKeyLeaf), 1), share.Heavy, 0, func(stripe []K) int {
			return vector.Partition(stripe, pivot)
		})
	})
}
