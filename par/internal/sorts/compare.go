package sorts

import (
	"math"
	"math/bits"
	"runtime"
	"slices"
	"sync/atomic"
	"time"

	"github.com/stride-go/stride/par/internal/share"
	"github.com/stride-go/stride/par/internal/slice"
)

const (
	// minTimedSort is the length from which timing the comparison costs little
	// beside even the quickest sort.
	minTimedSort = 64
	// leavesPerProc balances the load without many rounds of splitting or merging.
	leavesPerProc = 16
	// sortedLeavesPerProc are enough for nearly sorted input, whose leaves cost little.
	sortedLeavesPerProc = 2
	// easyRounds is about how often each element of ordered or repetitive input is compared.
	easyRounds = 2
	// minLeaf is the least length of a leaf, and the length below which a stable
	// sort goes by insertion.
	minLeaf = 16
	// leafTime is the least predicted time of a leaf, which must repay a round of
	// splitting or merging as well as a helper.
	leafTime = 3 * share.WorthHelp / 2
)

// Func is par.SortFunc.
func Func[E any](s []E, cmp func(a, b E) int) {
	defer share.WrapPanic()
	if len(s) < minTimedSort {
		slices.SortFunc(s, cmp)
		return
	}
	sortByComparison(s, cmp, func(s []E) { slices.SortFunc(s, cmp) })
}

// StableFunc is par.SortStableFunc.
func StableFunc[E any](s []E, cmp func(a, b E) int) {
	defer share.WrapPanic()
	if len(s) < minTimedSort {
		slices.SortStableFunc(s, cmp)
		return
	}
	sortByComparison(s, cmp, nil)
}

// sortByComparison picks a way to sort s. leaf is an unstable sort on one
// goroutine, or nil if the sort must be stable.
func sortByComparison[E any](s []E, cmp func(a, b E) int, leaf func([]E)) {
	m, stable := mergeSort[E]{s: s, cmp: cmp, leaf: leaf}, leaf == nil
	procs := runtime.GOMAXPROCS(0)
	var leaves, rises, falls int
	if procs > 1 {
		leaves, rises, falls = plan(s, cmp, procs)
	}
	if leaves < 2 {
		m.sortLeaf(0, len(s))
		return
	}
	at := share.SiteOf(cmp, len(s))
	switch {
	case rises == 0 && falls > 0 && inOrder(s, at.With(-1), cmp, slice.OneIf(stable), math.MaxInt):
		reverse(s) // A stable sort gets here only if no two elements are equal.
		return
	case rises+falls == 0 && inOrder(s, at.With(-2), cmp, math.MinInt, 0):
		return
	case falls <= oneBreak && rises > trendSamples/2:
		leaves = min(leaves, sortedLeavesPerProc*procs) // A round of merging mostly copies.
	case !stable:
		q := quickSort[E]{cmp: cmp, leaf: leaf, leafLen: len(s) / leaves, at: at.With(-3)}
		q.sort(s)
		return
	}
	m.sort(1<<(bits.Len(uint(leaves))-1), at)
}

// plan returns how many leaves the sort is worth and, if that is several, the trend of s.
func plan[E any](s []E, cmp func(a, b E) int, procs int) (leaves, rises, falls int) {
	round := float64(comparisonTime(s, cmp)) * float64(len(s))
	leavesFor := func(rounds int) int {
		return int(min(round*float64(rounds)/float64(leafTime), float64(min(leavesPerProc*procs, len(s)/minLeaf))))
	}
	leaves = leavesFor(bits.Len(uint(len(s))))
	if leaves < 2 {
		return 1, 0, 0
	}
	rises, falls = trend(s, cmp)
	if min(rises, falls) <= oneBreak || rises+falls < fewKeys {
		leaves = leavesFor(easyRounds)
	}
	return leaves, rises, falls
}

// comparisonTime measures a few comparisons, and takes off the clock's own cost.
func comparisonTime[E any](s []E, cmp func(a, b E) int) time.Duration {
	const probes = 4                     // enough to stand out from the clock, and few beside minTimedSort
	const overhead = 4 * time.Nanosecond // of the moves and missed branches around one
	before, start := share.Now(), share.Now()
	for i := range probes {
		cmp(s[i+1], s[i])
	}
	return max(share.Now()-start-(start-before), 0)/probes + overhead
}

// inOrder reports whether cmp of every two neighbours lies in [least, most].
func inOrder[E any](s []E, at share.Site, cmp func(a, b E) int, least, most int) bool {
	return share.Search(len(s)-1, at, func(lo, hi int, _ *atomic.Bool) (int, bool) {
		for i := lo; i < hi; i++ {
			if c := cmp(s[i], s[i+1]); c < least || c > most {
				return i - lo, true
			}
		}
		return hi - lo, false
	}) < 0
}
