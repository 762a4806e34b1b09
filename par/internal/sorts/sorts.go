// Package sorts holds the sorts of package par, which documents what they promise.
// DESIGN.md says which method sorts what, and why.
package sorts

import (
	"cmp"
	"reflect"
	"slices"

	"github.com/stride-go/stride/par/internal/slice"
)

// Sort is par.Sort.
func Sort[E cmp.Ordered](s []E) {
	if len(s) < minRadixSort {
		slices.Sort(s)
		return
	}
	switch reflect.TypeFor[E]().Kind() {
	case reflect.String:
		sortStrings(slice.View[string](s))
	case reflect.Float32:
		sortNumbers(slice.View[float32](s), sortFloats[float32, uint32])
	case reflect.Float64:
		sortNumbers(slice.View[float64](s), sortFloats[float64, uint64])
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

func sortIntegers[I slice.Integer, E any](s []E) { sortNumbers(slice.View[I](s), radixSort[I]) }
