package par

import (
	"cmp"
	"reflect"
	"slices"
	"strings"
)

// Sort sorts s in the order of [slices.Sort]: ascending, with NaNs first.
// It sorts by radix, so it is much faster than [SortFunc]. To sort records by a
// field, use [SortBy].
//
// It may allocate one copy of s, and a little more. For strings that is up to
// 3 MiB for each processor, and a second copy of those that begin like many others.
// A string's bytes are never copied. That memory is kept for a while, as SortBy's is.
func Sort[S ~[]E, E cmp.Ordered](s S) {
	if len(s) < minRadixSort {
		slices.Sort(s)
		return
	}
	switch reflect.TypeFor[E]().Kind() {
	case reflect.String:
		sortStrings(view[string](s))
	case reflect.Float32:
		sortNumbers(view[float32](s), sortFloats[float32, uint32])
	case reflect.Float64:
		sortNumbers(view[float64](s), sortFloats[float64, uint64])
	case reflect.Int:
		sortIntegers[int](s)
	case reflect.Int8:
		sortIntegers[int8](s)
	case reflect.Int16:
		sortIntegers[int16](s)
	case reflect.Int32:
		sortIntegers[int32](s)
	case reflect.Int64:
		sortIntegers[int64](s)
	case reflect.Uint:
		sortIntegers[uint](s)
	case reflect.Uint8:
		sortIntegers[uint8](s)
	case reflect.Uint16:
		sortIntegers[uint16](s)
	case reflect.Uint32:
		sortIntegers[uint32](s)
	case reflect.Uint64:
		sortIntegers[uint64](s)
	default:
		sortIntegers[uintptr](s)
	}
}

// sortStrings compares where that takes only a few rounds: when s is nearly in
// order, either way round.
func sortStrings(s []string) {
	if sortedPrefix(s) == len(s) {
		return
	}
	if rises, falls := trend(s, strings.Compare); min(rises, falls) <= 1 {
		sortByComparison(s, strings.Compare, slices.Sort)
		return
	}
	if sortFewKinds(s, s) {
		return
	}
	b := newBuckets(s, 0)
	if b == nil {
		sortByTags(s, s)
		return
	}
	deal(b, s, func(pages []page[string]) {
		b.each(func(bucket, lo, hi int) {
			gather(s[lo:hi], pages, bucket)
			sortByTags(s[lo:hi], s[lo:hi])
		})
	})
}

func sortIntegers[I integer, E any](s []E) { sortNumbers(view[I](s), radixSort[I]) }

// SortFunc sorts s in ascending order by cmp, which must be a strict weak
// ordering, as for [slices.SortFunc]. Equal elements may change places. It makes
// O(n log n) comparisons, and may allocate one copy of s.
//
// If cmp is inconsistent or panics, s still holds all its elements, in some order.
func SortFunc[S ~[]E, E any](s S, cmp func(a, b E) int) {
	need(cmp != nil, "cmp in SortFunc")
	defer wrapPanic()
	if len(s) < minTimedSort {
		slices.SortFunc(s, cmp)
		return
	}
	sortByComparison(s, cmp, func(s []E) { slices.SortFunc(s, cmp) })
}

// SortStableFunc is [SortFunc], but keeps equal elements in their order.
func SortStableFunc[S ~[]E, E any](s S, cmp func(a, b E) int) {
	need(cmp != nil, "cmp in SortStableFunc")
	defer wrapPanic()
	if len(s) < minTimedSort {
		slices.SortStableFunc(s, cmp)
		return
	}
	sortByComparison(s, cmp, nil)
}
