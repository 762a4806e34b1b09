package par

import (
	"cmp"
	"reflect"
	"strings"
)

// maxShortSort is the longest slice whose keys SortBy keeps on the stack.
const maxShortSort = 32

// SortBy sorts s in ascending order of key, and keeps elements with equal keys
// in their order. Keys compare as in [cmp.Compare]: NaNs come first, and −0
// equals 0.
//
// It calls key once for each element, so key may be costly. It then sorts the
// keys by radix, and moves each element once. If key panics, s is unchanged.
//
// For each element it allocates the key and about 16 bytes. It also copies up to
// one element in 64.
func SortBy[S ~[]E, E any, K cmp.Ordered](s S, key func(E) K) {
	need(key != nil, "key in SortBy")
	if len(s) <= maxShortSort {
		sortShortBy(s, key)
		return
	}
	if tags := sortedTags(Map(s, key)); tags != nil {
		permute(s, tags)
	}
}

// sortedTags returns a tag for each key, in the keys' stable order, or nil if
// they are in order already. It may overwrite keys.
func sortedTags[K cmp.Ordered](keys []K) []tag {
	switch reflect.TypeFor[K]().Kind() {
	case reflect.String:
		if s := view[string](keys); !inOrder(s, 0, strings.Compare, -1, 0) {
			return sortedStringTags(s)
		}
		return nil
	case reflect.Float32:
		return sortedFloatTags[float32, uint32](keys)
	case reflect.Float64:
		return sortedFloatTags[float64, uint64](keys)
	case reflect.Int:
		return sortedIntegerTags(view[int](keys))
	case reflect.Int8:
		return sortedIntegerTags(view[int8](keys))
	case reflect.Int16:
		return sortedIntegerTags(view[int16](keys))
	case reflect.Int32:
		return sortedIntegerTags(view[int32](keys))
	case reflect.Int64:
		return sortedIntegerTags(view[int64](keys))
	case reflect.Uint:
		return sortedIntegerTags(view[uint](keys))
	case reflect.Uint8:
		return sortedIntegerTags(view[uint8](keys))
	case reflect.Uint16:
		return sortedIntegerTags(view[uint16](keys))
	case reflect.Uint32:
		return sortedIntegerTags(view[uint32](keys))
	case reflect.Uint64:
		return sortedIntegerTags(view[uint64](keys))
	default:
		return sortedIntegerTags(view[uintptr](keys))
	}
}

// sortShortBy sorts by binary insertion, and allocates nothing.
func sortShortBy[E any, K cmp.Ordered](s []E, key func(E) K) {
	defer wrapPanic()
	var keys [maxShortSort]K
	sorted := 0
	for i := range s {
		keys[i] = key(s[i])
		if sorted == i && (i == 0 || !cmp.Less(keys[i], keys[i-1])) {
			sorted++
		}
	}
	if sorted == len(s) {
		return
	}
	var tags [maxShortSort]tag
	for i := range s {
		at := i
		if i >= sorted {
			at = 0
			for n := i; n > 0; n /= 2 {
				at += (n + 1) / 2 & -oneIf(!cmp.Less(keys[i], keys[tags[at+n/2]]))
			}
			copy(tags[at+1:], tags[at:i])
		}
		tags[at] = tag(i)
	}
	followCycles(s, tags[:len(s)], maxShortSort-1)
}
