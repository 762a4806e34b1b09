package main

import (
	"slices"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// A row is a vector of keys in a network.
type row struct {
	home int          // which vector of the keys' memory holds it, while no register does
	reg  reg.Register // or nil
}

// registers keeps rows in registers. AVX2 has too few for the largest network, and avo does not spill.
type registers struct {
	target
	keys   operand.Mem
	free   []reg.Register
	loaded []*row // in order of last use
}

func newRegisters(t target, keys operand.Mem) *registers {
	r, count := &registers{target: t, keys: keys}, 16
	if t.avx512() {
		count = 32
	}
	for _, v := range reg.Vector.Registers() {
		if int(v.Size()) == t.vectorBytes && int(v.PhysicalIndex()) < count {
			r.free = append(r.free, v)
		}
	}
	return r
}

func (r *registers) memory(vector int) operand.Mem { return r.keys.Offset(vector * r.vectorBytes) }

// take returns a free register. Each stage sweeps over all rows, so the row to
// spill is the one used last, but for the two that may be in use now.
func (r *registers) take() reg.Register {
	if len(r.free) == 0 {
		r.spill(r.loaded[len(r.loaded)-3])
	}
	v := r.free[0]
	r.free = r.free[1:]
	return v
}

func (r *registers) spill(x *row) {
	r.move(x.reg, r.memory(x.home))
	r.free = append(r.free, x.reg)
	r.loaded = slices.DeleteFunc(r.loaded, func(y *row) bool { return y == x })
	x.reg = nil
}

func (r *registers) load(x *row) reg.Register {
	if x.reg == nil {
		x.reg = r.take()
		r.move(r.memory(x.home), x.reg)
	}
	r.loaded = append(slices.DeleteFunc(r.loaded, func(y *row) bool { return y == x }), x)
	return x.reg
}

// storeAll writes the rows to the keys' memory, in order.
func (r *registers) storeAll(rows []*row) {
	for i, x := range rows {
		r.load(x)
		for _, later := range rows[i+1:] {
			if later.home == i { // It must make way, and can have the home that x leaves.
				r.load(later)
				later.home = x.home
			}
		}
		x.home = i
		r.spill(x)
	}
}

// combine replaces a and b with the results of two instructions on both.
func (r *registers) combine(a, b *row, forA, forB instruction) {
	x, y := r.load(a), r.load(b)
	a.reg = r.take()
	forA(y, x, a.reg)
	forB(y, x, y)
	r.free = append(r.free, x)
}

// order leaves the lesser key of each lane in a, and the greater in b.
func (r *registers) order(a, b *row) {
	if r.avx512() || r.keyBytes == 4 {
		r.combine(a, b, r.bySize(build.VPMINSD, build.VPMINSQ), r.bySize(build.VPMAXSD, build.VPMAXSQ))
		return
	}
	// AVX2 has no minimum of 64-bit integers.
	x, y, swap := r.load(a), r.load(b), r.take()
	build.VPCMPGTQ(y, x, swap)
	r.combine(a, b,
		func(ops ...operand.Op) { build.VBLENDVPD(swap, y, x, ops[2]) },
		func(ops ...operand.Op) { build.VBLENDVPD(swap, x, y, ops[2]) })
	r.free = append(r.free, swap)
}
