package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
)

// passBytes is what one round of these kernels reads.
const passBytes = 128

func (t target) rising() {
	t.begin("rising", "func(p *%[1]s, rounds int) int",
		"counts the leading rounds of 128 bytes in which no key is above the next. It reads one key past the last round.")
	p, rounds, done := param("p"), param("rounds"), build.GP64()
	build.XORQ(done, done)
	build.Label("round")
	falls := t.vector()
	for i := 0; i < passBytes; i += t.vectorBytes {
		v := falls
		if i > 0 {
			v = t.vector()
		}
		t.move(at(p, i), v)
		t.bySize(build.VPCMPGTD, build.VPCMPGTQ)(at(p, i+t.keyBytes), v, v)
		if i > 0 {
			build.VPOR(v, falls, falls)
		}
	}
	build.VPTEST(falls, falls)
	build.JNZ(operand.LabelRef("done"))
	build.ADDQ(operand.U32(passBytes), p)
	build.INCQ(done)
	build.CMPQ(done, rounds)
	build.JLT(operand.LabelRef("round"))
	build.Label("done")
	build.Store(done, build.ReturnIndex(0))
	end()
}

func (t target) recode() {
	t.begin("recode", "func(p *%[1]s, rounds int, before, flip, after %[1]s)",
		"is Code.Apply for rounds × 128 bytes; rounds is positive.")
	p, rounds := param("p"), param("rounds")
	before, flip, after, zero := t.broadcast("before"), t.broadcast("flip"), t.broadcast("after"), t.vector()
	add := t.bySize(build.VPADDD, build.VPADDQ)
	build.VPXOR(zero, zero, zero)
	build.Label("round")
	for i := 0; i < passBytes; i += t.vectorBytes {
		v, negative := t.vector(), t.vector()
		add(at(p, i), before, v)
		t.bySize(build.VPCMPGTD, build.VPCMPGTQ)(v, zero, negative)
		build.VPAND(flip, negative, negative)
		build.VPXOR(negative, v, v)
		add(after, v, v)
		t.move(v, at(p, i))
	}
	build.ADDQ(operand.U32(passBytes), p)
	build.DECQ(rounds)
	build.JNZ(operand.LabelRef("round"))
	end()
}
