package par

import (
	"math"
	"math/bits"
	"runtime"
	"sync/atomic"
	"time"
)

const (
	// minTimedSort is the length from which timing the comparison costs little
	// beside even the quickest sort.
	minTimedSort = 64
	// leavesPerProc balances the load without many rounds of splitting or merging.
	leavesPerProc = 16
	// minLeaf is the least length of a leaf, and the length below which a stable
	// sort goes by insertion.
	minLeaf = 16
	// leafTime is the least predicted time of a leaf, which must repay a round of
	// splitting or merging as well as a helper.
	leafTime = 3 * worthHelp / 2
)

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
	at := siteOf(cmp, len(s))
	switch {
	case rises == 0 && falls > 0 && inOrder(s, at.with(-1), cmp, oneIf(stable), math.MaxInt):
		reverse(s) // A stable sort gets here only if no two elements are equal.
		return
	case rises+falls == 0 && inOrder(s, at.with(-2), cmp, math.MinInt, 0):
		return
	case falls <= 1 && rises > trendSamples/2:
		// Nearly sorted: the leaves cost little, and a round of merging mostly copies.
		leaves = min(leaves, 2*procs)
	case !stable:
		q := quickSort[E]{cmp: cmp, leaf: leaf, leafLen: len(s) / leaves, at: at.with(-3)}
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
	if leaves = leavesFor(bits.Len(uint(len(s)))); leaves < 2 {
		return 1, 0, 0
	}
	rises, falls = trend(s, cmp)
	if min(rises, falls) <= 1 || rises+falls < trendSamples*7/8 {
		leaves = leavesFor(2) // Ordered or repetitive input takes few rounds.
	}
	return leaves, rises, falls
}

// comparisonTime measures a few comparisons, and takes off the clock's own cost.
func comparisonTime[E any](s []E, cmp func(a, b E) int) time.Duration {
	const probes = 4
	const overhead = 4 * time.Nanosecond // of the moves and missed branches around one
	before, start := now(), now()
	for i := range probes {
		cmp(s[i+1], s[i])
	}
	return max(now()-start-(start-before), 0)/probes + overhead
}

// inOrder reports whether cmp of every two neighbours lies in [least, most].
func inOrder[E any](s []E, at site, cmp func(a, b E) int, least, most int) bool {
	return search(len(s)-1, at, func(lo, hi int, _ *atomic.Bool) (int, bool) {
		for i := lo; i < hi; i++ {
			if c := cmp(s[i], s[i+1]); c < least || c > most {
				return i - lo, true
			}
		}
		return hi - lo, false
	}) < 0
}

// trendSamples steps between evenly spaced elements tell whether a slice has a trend.
const trendSamples = 32

// trend counts the steps that go up and down. s is longer than trendSamples.
func trend[E any](s []E, cmp func(a, b E) int) (rises, falls int) {
	for i, step := 0, (len(s)-1)/trendSamples; i < trendSamples; i++ {
		c := cmp(s[i*step], s[(i+1)*step])
		rises, falls = rises+oneIf(c < 0), falls+oneIf(c > 0)
	}
	return rises, falls
}
