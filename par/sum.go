package par

import (
	"math"
	"unsafe"

	"github.com/stride-go/stride/par/internal/share"
	"github.com/stride-go/stride/par/internal/slice"
)

// Number is any integer or floating-point type.
type Number interface{ integer | float }

type integer interface {
	~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~uintptr
}

type float interface{ ~float32 | ~float64 }

const (
	// sumBlock is the most elements in one call of a kernel. Assembly cannot be
	// preempted, and a block takes a few microseconds. It also fixes the order in
	// which floats are added, so changing it changes their sums.
	sumBlock = 8192
	// parallelSumBytes take one processor about as long as share.WorthHelp.
	parallelSumBytes = 2 << 20
	// lanes is the number of running totals in a block of floats.
	lanes = 16
)

// Sum returns the sum of s, using vector instructions where it can. Integers
// wrap around, as they do in a loop.
//
// Floats are added as float64, in an order that depends only on len(s). So the
// result has the same bits at any GOMAXPROCS, with or without vector
// instructions, and is on the whole more accurate than a loop's. It is infinite
// or NaN only if a loop in float64 is too, or if it does not fit in E.
func Sum[S ~[]E, E Number](s S) E {
	if !slice.IsFloat[E]() {
		if len(s) <= sumBlock {
			return sumInts(s)
		}
		return sumBlocks[E](s)
	}
	if len(s) >= 2*lanes {
		if total := sumBlocks[float64](s); math.Abs(total) <= math.MaxFloat64 {
			return E(total)
		}
		// Lanes can overflow where a loop's terms cancel, and which NaN
		// survives an addition depends on the instruction. The loop decides.
	}
	total := 0.0
	for _, x := range s {
		total += float64(x)
		if math.IsNaN(total) {
			break
		}
	}
	return E(total)
}

// sumBlocks adds the sums of the blocks of s, in order.
func sumBlocks[T, E Number](s []E) (total T) {
	if uintptr(len(s)) < parallelSumBytes/unsafe.Sizeof(s[0]) {
		for ; len(s) > 0; s = s[min(sumBlock, len(s)):] {
			total += sumOfBlock[T](s[:min(sumBlock, len(s))])
		}
		return total
	}
	sums := make([]T, slice.Blocks(len(s), sumBlock))
	share.Spread(len(sums), func(i int) { sums[i] = sumOfBlock[T](slice.Block(s, i, sumBlock)) })
	for _, sum := range sums {
		total += sum
	}
	return total
}

// sumOfBlock returns a T, which is float64 for floats and E for integers.
func sumOfBlock[T, E Number](s []E) T {
	if slice.IsFloat[E]() {
		return T(sumFloats(s))
	}
	return T(sumInts(s))
}

// sumIntsGo is the portable kernel for integers.
func sumIntsGo[E Number](s []E) E {
	var a, b, c, d E
	for ; len(s) > 8; s = s[8:] {
		a += s[0] + s[4]
		b += s[1] + s[5]
		c += s[2] + s[6]
		d += s[3] + s[7]
	}
	for _, x := range s {
		a += x
	}
	return a + b + c + d
}

// sumFloats is the sum of one block.
func sumFloats[E Number](s []E) float64 {
	whole := len(s) &^ (lanes - 1)
	total := sumLanes(s[:whole])
	for _, x := range s[whole:] {
		total += float64(x)
	}
	return total
}

// sumLanesGo is the portable kernel for floats. It adds element i to lane
// i%lanes, and folds the lanes exactly as the vector kernels do. len(s) is a
// multiple of lanes.
func sumLanesGo[E Number](s []E) float64 {
	var l [lanes]float64
	// Eight lanes at a time, because sixteen do not fit in the registers.
	for half := 0; half < lanes; half += 8 {
		var a, b, c, d, e, f, g, h float64
		for i := half; i+8 <= len(s); i += lanes {
			v := (*[8]E)(s[i : i+8])
			a, b, c, d = a+float64(v[0]), b+float64(v[1]), c+float64(v[2]), d+float64(v[3])
			e, f, g, h = e+float64(v[4]), f+float64(v[5]), g+float64(v[6]), h+float64(v[7])
		}
		*(*[8]float64)(l[half:]) = [8]float64{a, b, c, d, e, f, g, h}
	}
	for width := lanes / 2; width > 0; width /= 2 {
		for i := range width {
			l[i] += l[i+width]
		}
	}
	return l[0]
}
