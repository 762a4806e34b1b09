// Sum writes the vector kernels of par.Sum. Run it with go generate in package par.
//
// The generators are a module of their own, so that importers of par do not depend on avo.
package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const (
	// totalBytes is the size of the registers that accumulate, all together: the
	// sixteen float64 lanes of the portable kernel.
	totalBytes = 128
	// prefetchDistance is a page ahead, where the hardware's prefetcher stops.
	prefetchDistance = 4096
	cacheLine        = 64
)

type instruction func(...operand.Op)

func main() {
	build.ConstraintExpr("!purego")
	for i, add := range []instruction{build.VPADDB, build.VPADDW, build.VPADDD, build.VPADDQ} {
		integers(8<<i, add, "AVX2", build.YMM)
		integers(8<<i, add, "AVX512", build.ZMM)
	}
	floats(32, func(from operand.Mem, total reg.VecVirtual) {
		wide := build.YMM()
		build.VCVTPS2PD(from, wide)
		build.VADDPD(wide, total, total)
	})
	floats(64, func(from operand.Mem, total reg.VecVirtual) { build.VADDPD(from, total, total) })
	build.Generate()
}

func integers(bits int, add instruction, set string, vector func() reg.VecVirtual) {
	name := fmt.Sprint("sum", bits, set)
	build.TEXT(name, build.NOSPLIT, "func(p *byte, rounds int) uint64")
	build.Doc(fmt.Sprintf("%s adds rounds × %d bytes; rounds is positive. The sum is the result's low %d bits.", name, totalBytes, bits))
	sums := accumulate(vector, totalBytes, func(from operand.Mem, total reg.VecVirtual) { add(from, total, total) })
	result := build.GP64()
	build.VMOVQ(fold(sums, bits, add), result)
	finish(result)
}

func floats(bits int, add func(operand.Mem, reg.VecVirtual)) {
	name := fmt.Sprintf("sumFloat%dAVX2", bits)
	build.TEXT(name, build.NOSPLIT, fmt.Sprintf("func(p *float%d, rounds int) float64", bits))
	build.Doc(name + " is sumLanesGo for rounds × 16 elements; rounds is positive.")
	finish(fold(accumulate(build.YMM, totalBytes*bits/64, add), 64, build.VADDPD))
}

// accumulate emits the loop, which reads roundBytes at a time.
func accumulate(vector func() reg.VecVirtual, roundBytes int, add func(operand.Mem, reg.VecVirtual)) []reg.VecVirtual {
	build.Pragma("noescape")
	p := build.Load(build.Param("p"), build.GP64())
	rounds := build.Load(build.Param("rounds"), build.GP64())
	sums := make([]reg.VecVirtual, totalBytes/vector().Size())
	for i := range sums {
		sums[i] = vector()
		low := sums[i].AsX()
		build.VPXOR(low, low, low) // clears the whole register
	}
	build.Label("round")
	for line := 0; line < roundBytes; line += cacheLine {
		build.PREFETCHT0(operand.Mem{Base: p, Disp: prefetchDistance + line})
	}
	for i, sum := range sums {
		add(operand.Mem{Base: p, Disp: i * roundBytes / len(sums)}, sum)
	}
	build.ADDQ(operand.U32(roundBytes), p)
	build.DECQ(rounds)
	build.JNZ(operand.LabelRef("round"))
	return sums
}

// fold adds the upper half of the lanes to the lower until one lane is left.
func fold(sums []reg.VecVirtual, bits int, add instruction) reg.Register {
	for half := len(sums) / 2; half > 0; half /= 2 {
		for i, sum := range sums[:half] {
			add(sums[i+half], sum, sum)
		}
	}
	if sums[0].Size() == 64 {
		lower, upper := sums[0].AsY(), build.YMM()
		build.VEXTRACTI64X4(operand.U8(1), sums[0], upper)
		add(upper, lower, lower)
	}
	lower, upper := sums[0].AsX(), build.XMM()
	build.VEXTRACTI128(operand.U8(1), sums[0].AsY(), upper)
	add(upper, lower, lower)
	for half := 64; half >= bits; half /= 2 {
		build.VPSRLDQ(operand.U8(half/8), lower, upper)
		add(upper, lower, lower)
	}
	return lower
}

func finish(result reg.Register) {
	build.VZEROUPPER()
	build.Store(result, build.ReturnIndex(0))
	build.RET()
}
