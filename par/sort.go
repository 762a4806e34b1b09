package par

import (
	"cmp"

	"github.com/stride-go/stride/par/internal/sorts"
)

// Sort sorts s in the order of [slices.Sort]: ascending, with NaNs first.
// It calls no comparison, so it is much faster than [SortFunc]. To sort records by
// a field, use [SortBy].
//
// With AVX2 or AVX-512, numbers of 32 and 64 bits are sorted in place, unless they
// are nearly in order: then up to a quarter of them may be copied. Otherwise Sort
// may allocate one copy of s, and a little more. For strings that is up to
// 3 MiB for each processor, and a second copy of those that begin like many others.
// A string's bytes are never copied. That memory is kept for a while, as SortBy's is.
func Sort[S ~[]E, E cmp.Ordered](s S) { sorts.Sort(s) }

// SortBy sorts s in ascending order of key, and keeps elements with equal keys
// in their order. Keys compare as in [cmp.Compare]: NaNs come first, and −0
// equals 0. To sort by two keys, sort by the less important one first.
//
// It calls key once for each element, so key may be costly. Calls may run on
// several goroutines at once. If key panics, s is unchanged.
//
// The extra memory for each element is about 24 bytes, or 32 with string keys,
// and up to twice that if many keys begin alike. Elements of up to 64 bytes also
// need one copy of s. Larger ones are moved in place, and only one in 64 is
// copied. Each processor adds buffers of up to 3 MiB. The memory is kept for later
// sorts, and freed by the first garbage collection after five unused seconds.
func SortBy[S ~[]E, E any, K cmp.Ordered](s S, key func(E) K) {
	need(key != nil, "key in SortBy")
	sorts.By(s, key)
}

// SortFunc sorts s in ascending order by cmp, which must be a strict weak
// ordering, as for [slices.SortFunc]. Equal elements may change places. It makes
// O(n log n) comparisons, and may allocate one copy of s.
//
// If cmp is inconsistent or panics, s still holds all its elements, in some order.
func SortFunc[S ~[]E, E any](s S, cmp func(a, b E) int) {
	need(cmp != nil, "cmp in SortFunc")
	sorts.Func(s, cmp)
}

// SortStableFunc is [SortFunc], but keeps equal elements in their order.
func SortStableFunc[S ~[]E, E any](s S, cmp func(a, b E) int) {
	need(cmp != nil, "cmp in SortStableFunc")
	sorts.StableFunc(s, cmp)
}
