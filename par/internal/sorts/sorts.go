// Package sorts holds the sorts of package par, which documents what they promise.
// DESIGN.md says which method sorts what, and why.
package sorts

import (
	"cmp"
	"reflect"
	"slices"

	"github.com/stride-go/stride/par/internal/slice"
)

// maxTiny is the longest slice that insertion sorts as soon as the smallest network does.
const maxTiny = 8

// Sort is par.Sort.
func Sort[E cmp.Ordered](s []E) {
	if len(s) <= maxTiny {
		slices.Sort(s)
		return
	}
	switch reflect.TypeFor[E]().Kind() {
	case reflect.String:
		sortStrings(slice.View[string](s))
	case reflect.Float32:
		sortNumbers(slice.View[float32](s), sortFloats[float32, int32])
	case reflect.Float64:
		sortNumbers(slice.View[float64](s), sortFloats[float64, int64])
	case reflect.Int:
		sortAsIntegers[int](s)
	case reflect.Int8:
		sortAsIntegers[int8](s)
	case reflect.Int16:
		sortAsIntegers[int16](s)
	case reflect.Int32:
		sortAsIntegers[int32](s)
	case reflect.Int64:
		sortAsIntegers[int64](s)
	case reflect.Uint:
		sortAsIntegers[uint](s)
	case reflect.Uint8:
		sortAsIntegers[uint8](s)
	case reflect.Uint16:
		sortAsIntegers[uint16](s)
	case reflect.Uint32:
		sortAsIntegers[uint32](s)
	case reflect.Uint64:
		sortAsIntegers[uint64](s)
	default:
		sortAsIntegers[uintptr](s)
	}
}

func sortAsIntegers[I slice.Integer, E any](s []E) { sortNumbers(slice.View[I](s), sortIntegers[I]) }
