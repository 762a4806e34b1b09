// Package sorts holds the sorts of package par, which documents what they promise.
// DESIGN.md says which method sorts what, and why.
package sorts

import (
	"cmp"
	"reflect"
	"slices"
	"unsafe"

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
	sortOrdered(orderedOf(s))
}

// An ordered is a slice of any ordered type. Code that takes one is compiled once,
// here. Generic code would be compiled for all kinds again in each package that sorts.
type ordered struct {
	kind reflect.Kind
	data unsafe.Pointer
	n    int
}

func orderedOf[E cmp.Ordered](s []E) ordered {
	return ordered{reflect.TypeFor[E]().Kind(), unsafe.Pointer(unsafe.SliceData(s)), len(s)}
}

// as is s, whose kind is that of E.
func as[E cmp.Ordered](s ordered) []E { return unsafe.Slice((*E)(s.data), s.n) }

func sortOrdered(s ordered) {
	switch s.kind {
	case reflect.String:
		sortStrings(as[string](s))
	case reflect.Float32:
		sortNumbers(as[float32](s), sortFloats[float32, int32])
	case reflect.Float64:
		sortNumbers(as[float64](s), sortFloats[float64, int64])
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

func sortAsIntegers[I slice.Integer](s ordered) { sortNumbers(as[I](s), sortIntegers[I]) }
