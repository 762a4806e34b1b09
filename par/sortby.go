package par

import (
	"cmp"
	"reflect"
	"unsafe"
)

// maxCopiedSize is the largest element that is worth copying to a bucket.
const maxCopiedSize = 64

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
	switch n := len(s); {
	case n <= maxShortSort:
		sortShortBy(s, key)
	case isString[K]():
		withScratch(n, func(keys []string) {
			if !sortNearlySorted(s, mapInto(view[K](keys), s, key)) {
				sortWithKeys(s, keys)
			}
		})
	default:
		withScratch(n, func(words []uint64) {
			if keys := mapInto(view[K](words), s, key); !sortNearlySorted(s, keys) {
				toWords(words, keys)
				sortWithKeys(s, words)
			}
		})
	}
}

func isString[K cmp.Ordered]() bool { return reflect.TypeFor[K]().Kind() == reflect.String }

// A sortKey is what SortBy makes of any key.
type sortKey interface{ uint64 | string }

// sortWithKeys sorts s stably by keys.
func sortWithKeys[E any, K sortKey](s []E, keys []K) {
	var b *buckets
	if size := unsafe.Sizeof(s[0]); size <= maxCopiedSize {
		if sortFewKinds(s, keys) {
			return
		}
		b = newBuckets(keys, size)
	}
	if b == nil {
		sortByTags(s, keys)
		return
	}
	deal(b, keys, func(keyPages []page[K]) {
		deal(b, s, func(pages []page[E]) {
			b.each(func(bucket, lo, hi int) {
				withScratch(hi-lo, func(keys []K) {
					gather(keys, keyPages, bucket)
					gather(s[lo:hi], pages, bucket)
					sortByTags(s[lo:hi], keys)
				})
			})
		})
	})
}
