package main

import (
	"slices"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
)

// A layout has the bit of a key's index that each place stands for. A place is a
// bit of the key's offset in its vector: that of 4, 8, 16 or 32 bytes.
type layout [4]int

// unused marks a place that lies within a key, or beyond the vector.
const unused = -1

// layoutFrom gives the places to the bits from first up.
func (t target) layoutFrom(first int) (l layout) {
	for place := range l {
		l[place] = unused
		if bytes := 4 << place; t.keyBytes <= bytes && bytes < t.vectorBytes {
			l[place] = first
			first++
		}
	}
	return l
}

// A shuffle makes two rows from two others. The bit at the first of its places
// then chooses the row. Each place takes over the bit of the next, and the last
// gets the bit that chose the row before.
type shuffle struct {
	places    []int
	low, high instruction
}

func (t target) shuffles() []shuffle {
	with := func(emit instruction, control uint8) instruction {
		return func(ops ...operand.Op) { emit(append([]operand.Op{operand.U8(control)}, ops...)...) }
	}
	vperm2i128 := func(ops ...operand.Op) { build.VPERM2I128(ops[0], ops[1], ops[2], ops[3]) }
	all := []shuffle{{[]int{1}, build.VPUNPCKLQDQ, build.VPUNPCKHQDQ}}
	if t.keyBytes == 4 {
		all = append(all,
			shuffle{[]int{1, 0}, build.VPUNPCKLDQ, build.VPUNPCKHDQ},
			shuffle{[]int{0, 1}, with(build.VSHUFPS, 0x88), with(build.VSHUFPS, 0xdd)})
	}
	if !t.avx512() {
		return append(all, shuffle{[]int{2}, with(vperm2i128, 0x20), with(vperm2i128, 0x31)})
	}
	return append(all,
		shuffle{[]int{3}, with(build.VSHUFI64X2, 0x44), with(build.VSHUFI64X2, 0xee)},
		shuffle{[]int{2, 3}, with(build.VSHUFI64X2, 0x88), with(build.VSHUFI64X2, 0xdd)})
}

// A trade is a shuffle of all the pairs of rows that differ in a bit.
type trade struct {
	shuffle
	bit int
}

// after returns the layout after t, and the bit that has left it.
func (l layout) after(t trade) (layout, int) {
	bit := t.bit
	for _, place := range slices.Backward(t.places) {
		l[place], bit = bit, l[place]
	}
	return l, bit
}

// plan returns the trades to make before each stage, so that its bit chooses the
// row, and then those that bring the keys into the order of memory. It searches
// breadth first, so they are the fewest.
func (t target) plan(start layout, stages []int, indexBits int) [][]trade {
	type state struct {
		layout layout
		stage  int // the next
	}
	first := state{start, 0}
	plans := map[state][][]trade{first: make([][]trade, len(stages)+1)}
	for queue := []state{first}; ; queue = queue[1:] {
		from := queue[0]
		if from == (state{t.layoutFrom(0), len(stages)}) {
			return plans[from]
		}
		for _, s := range t.shuffles() {
			for bit := range indexBits {
				if slices.Contains(from.layout[:], bit) {
					continue
				}
				to := from
				to.layout, _ = from.layout.after(trade{s, bit})
				for to.stage < len(stages) && !slices.Contains(to.layout[:], stages[to.stage]) {
					to.stage++
				}
				if plans[to] == nil {
					plans[to] = slices.Clone(plans[from])
					plans[to][from.stage] = append(slices.Clip(plans[from][from.stage]), trade{s, bit})
					queue = append(queue, to)
				}
			}
		}
	}
}

// mirror exchanges the lanes of v whose offsets differ in just the places of the mask.
func (t target) mirror(v operand.Op, places int) {
	// control makes an instruction move each of four parts to its number xor flip.
	control := func(flip int) operand.Op { return operand.U8(0b11_10_01_00 ^ flip*0b01_01_01_01) }
	near, far := places%4, places/4
	if !t.avx512() && far != 0 {
		build.VPERMQ(control(places/2), v, v)
		near, far = near%2, 0
	}
	if near != 0 {
		build.VPSHUFD(control(near), v, v)
	}
	if far != 0 {
		build.VSHUFI64X2(control(far), v, v, v)
	}
}
