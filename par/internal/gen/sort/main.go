// Sort writes the kernels of package vector. Run it with go generate in that package.
package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func main() {
	build.ConstraintExpr("!purego")
	orders := map[int]operand.Mem{4: laneOrders(4), 8: laneOrders(8)}
	for _, keyBytes := range []int{4, 8} {
		for _, vectorBytes := range []int{avx2Bytes, avx512Bytes} {
			t := target{keyBytes, vectorBytes}
			t.partition(orders[t.lanes()])
			t.network()
		}
		// These only stream through memory, so wider vectors would gain little.
		t := target{keyBytes, avx2Bytes}
		t.rising()
		t.recode()
	}
	build.Generate()
}

const avx2Bytes, avx512Bytes = 32, 64

// A target is a size of key and a set of instructions. Keys are signed integers.
type target struct{ keyBytes, vectorBytes int }

func (t target) avx512() bool { return t.vectorBytes == avx512Bytes }
func (t target) lanes() int   { return t.vectorBytes / t.keyBytes }

type instruction func(...operand.Op)

// bySize picks the form of an instruction for t's keys.
func (t target) bySize(for32, for64 instruction) instruction {
	if t.keyBytes == 4 {
		return for32
	}
	return for64
}

// vector returns a virtual register.
func (t target) vector() reg.VecVirtual {
	if t.avx512() {
		return build.ZMM()
	}
	return build.YMM()
}

// move copies a whole vector, at any alignment.
func (t target) move(from, to operand.Op) {
	if t.avx512() {
		build.VMOVDQU64(from, to)
	} else {
		build.VMOVDQU(from, to)
	}
}

// begin starts a kernel. In its signature, %[1]s is the type of a key.
func (t target) begin(name, signature, doc string) {
	set := "AVX2"
	if t.avx512() {
		set = "AVX512"
	}
	name = fmt.Sprint(name, 8*t.keyBytes, set)
	build.TEXT(name, 0, fmt.Sprintf(signature, fmt.Sprint("int", 8*t.keyBytes)))
	build.Doc(name + " " + doc)
	build.Pragma("noescape")
}

func end() {
	build.VZEROUPPER()
	build.RET()
}

func param(name string) reg.Register { return build.Load(build.Param(name), build.GP64()) }

// broadcast returns a vector with the named parameter in every lane.
func (t target) broadcast(name string) reg.VecVirtual {
	v := t.vector()
	build.VMOVQ(param(name), v.AsX())
	t.bySize(build.VPBROADCASTD, build.VPBROADCASTQ)(v.AsX(), v)
	return v
}

// at is the memory so many bytes from p.
func at(p reg.Register, bytes int) operand.Mem { return operand.Mem{Base: p, Disp: bytes} }

// key is the memory of key i from p.
func (t target) key(p, i reg.Register) operand.Mem {
	return operand.Mem{Base: p, Index: i, Scale: uint8(t.keyBytes)}
}

func copyOf(r reg.Register) reg.Register {
	c := build.GP64()
	build.MOVQ(r, c)
	return c
}
