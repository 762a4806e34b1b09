package sorts

import (
	"unsafe"

	"github.com/stride-go/stride/par/internal/share"
	"github.com/stride-go/stride/par/internal/slice"
	"github.com/stride-go/stride/par/internal/vector"
)

// hasKernels reports whether the processor has vector instructions to sort an E.
func hasKernels[E slice.Number]() bool {
	return vector.Active != vector.Portable && unsafe.Sizeof(E(0)) >= 4
}

// sortIntegers sorts s, whatever its order.
func sortIntegers[I slice.Integer](s []I) {
	if !hasKernels[I]() || !sortNarrow(s) { // The radix sort finds a narrow range by itself.
		sortWide(s)
	}
}

// sortWide is sortIntegers for keys that are not worth counting.
func sortWide[I slice.Integer](s []I) {
	switch {
	case !hasKernels[I]():
		radixSort(s)
	case unsafe.Sizeof(I(0)) == 4:
		sortByKernels(slice.View[int32](s), integerCode[int32, I]())
	default:
		sortByKernels(slice.View[int64](s), integerCode[int64, I]())
	}
}

func integerCode[K vector.Key, I slice.Integer]() vector.Code[K] {
	if signed := ^I(0) < 0; signed {
		return vector.Code[K]{}
	}
	return vector.Unsigned[K]()
}

// sortFloats sorts s as integers K of the same size.
func sortFloats[F slice.Float, K vector.Key](s []F) {
	keys, code := slice.View[K](s), vector.Float[K]()
	if hasKernels[K]() {
		sortByKernels(keys, code)
		return
	}
	recode(keys, code)
	radixSort(keys)
	recode(keys, code.Inverse())
}

func recode[K vector.Key](s []K, code vector.Code[K]) {
	switch {
	case code == vector.Code[K]{}:
	case len(s) <= share.PassBlock:
		code.Apply(s)
	default:
		share.Pass(len(s), func(lo, hi int) { code.Apply(s[lo:hi]) })
	}
}
