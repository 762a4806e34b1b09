package sorts

import (
	"cmp"
	"reflect"
	"unsafe"

	"github.com/stride-go/stride/par/internal/share"
	"github.com/stride-go/stride/par/internal/slice"
)

// maxCopiedSize is the largest element that is worth copying to a bucket.
const maxCopiedSize = 64

// By is par.SortBy.
func By[E any, K cmp.Ordered](s []E, key func(E) K) {
	switch n := len(s); {
	case n <= maxShortSort:
		sortShortBy(s, key)
	case isString[K]():
		withScratch(n, func(keys []string) {
			if !sortNearlySorted(s, share.MapInto(slice.View[K](keys), s, key)) {
				sortWithKeys(s, keys)
			}
		})
	default:
		withScratch(n, func(words []uint64) {
			if keys := share.MapInto(slice.View[K](words), s, key); !sortNearlySorted(s, keys) {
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
