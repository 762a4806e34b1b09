package main

import (
	"fmt"
	"math/bits"

	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const (
	// blockVectors are read from one end at a time, which spreads the cost of
	// choosing the end. Two blocks must be no more than a network sorts.
	blockVectors = mostRows / 2
	// blocksPerCall bounds a call, which cannot be preempted, to some tens of microseconds.
	blocksPerCall = 512
	// prefetchBlocks is how far ahead each end is fetched: about a wait for memory.
	prefetchBlocks = 8
	cacheLine      = 64
)

// laneOrders emits a table with eight bytes for each mask of so many lanes. They
// list the lanes in the mask and then the others, in eighths of a vector.
func laneOrders(lanes int) operand.Mem {
	table := build.GLOBL(fmt.Sprint("orders", lanes), attr.RODATA|attr.NOPTR)
	for mask := range 1 << lanes {
		var order uint64
		for _, wanted := range []int{1, 0} {
			for eighth := range 8 {
				if mask>>(eighth*lanes/8)&1 == wanted {
					order = order>>8 | uint64(eighth)<<56
				}
			}
		}
		build.DATA(8*mask, operand.U64(order))
	}
	return table
}

// A partitioner emits the steps of a partition. A step orders one vector so that
// its low keys come first, and stores all of it twice: after the low keys so far,
// and before the high ones. Later steps overwrite the lanes that do not belong.
type partitioner struct {
	target
	p     reg.Register   // the first key
	lows  reg.Register   // how many low keys are stored, from p on
	highs reg.Register   // the high keys that are stored begin at key lows from here
	pivot reg.VecVirtual // in every lane

	orders   reg.Register   // the table of laneOrders, for up to 8 lanes
	reversal reg.VecVirtual // the lanes in falling order, for 16
}

// partition first copies a block from each end to held, which leaves two blocks of
// room. It then always reads from the end with less room, so that each end has
// room for a whole block. Last come the keys in held.
func (t target) partition(orders operand.Mem) {
	t.begin("partition", fmt.Sprintf("func(p *%%[1]s, n int, pivot %%[1]s, saved *[4]int, held *[%d]byte) int", 3*blockVectors*avx512Bytes),
		fmt.Sprintf("moves the keys below pivot to the front and counts them; n is at least %d.\n"+
			"// It returns -1 if it has paused, and must then be called again. saved starts as zeros.", 2*blockVectors*t.lanes()))
	block := blockVectors * t.vectorBytes
	k := partitioner{target: t, p: param("p"), lows: build.GP64(), highs: build.GP64(), pivot: t.broadcast("pivot")}
	k.loadOrders(orders)
	saved, held := param("saved"), param("held")
	front, back := build.GP64(), build.GP64() // of the keys that are not yet read
	// These are saved as offsets, since a stack that holds the keys may move in a pause.
	pointers := []reg.Register{front, back, k.highs}

	build.CMPQ(at(saved, 0), operand.U8(0))
	build.JNE(operand.LabelRef("resume"))
	build.XORQ(k.lows, k.lows)
	build.LEAQ(t.key(k.p, param("n")), k.highs)
	build.LEAQ(at(k.p, block), front)
	build.LEAQ(at(k.highs, -block), back)
	k.copyBlock(at(k.p, 0), at(held, 0))
	k.copyBlock(at(back, 0), at(held, block))

	build.Label("start")
	budget, unread := build.GP64(), build.GP64()
	build.MOVQ(operand.U32(blocksPerCall), budget)
	build.Label("block")
	build.MOVQ(back, unread)
	build.SUBQ(front, unread)
	build.CMPQ(unread, operand.U32(block))
	build.JLT(operand.LabelRef("finish"))
	k.block(front, back)
	build.DECQ(budget)
	build.JNZ(operand.LabelRef("block"))

	build.Comment("Pause.")
	for i, r := range pointers {
		build.SUBQ(k.p, r)
		build.MOVQ(r, at(saved, 8*i))
	}
	build.MOVQ(k.lows, at(saved, 8*len(pointers)))
	build.MOVQ(operand.I32(-1), k.lows)
	build.JMP(operand.LabelRef("done"))

	build.Label("resume")
	for i, r := range pointers {
		build.MOVQ(at(saved, 8*i), r)
		build.ADDQ(k.p, r)
	}
	build.MOVQ(at(saved, 8*len(pointers)), k.lows)
	build.MOVQ(operand.U32(0), at(saved, 0))
	build.JMP(operand.LabelRef("start"))

	build.Label("finish")
	k.copyBlock(at(front, 0), at(held, 2*block))
	k.finish(held, unread)
	build.Label("done")
	build.Store(k.lows, build.ReturnIndex(0))
	end()
}

func (k *partitioner) loadOrders(orders operand.Mem) {
	if k.lanes() <= 8 {
		k.orders = build.GP64()
		build.LEAQ(orders, k.orders)
		return
	}
	falling := build.GLOBL("falling", attr.RODATA|attr.NOPTR)
	build.DATA(0, operand.U64(0x08090a0b0c0d0e0f))
	build.DATA(8, operand.U64(0x0001020304050607))
	k.reversal = k.vector()
	build.VPMOVZXBD(falling, k.reversal)
}

func (k *partitioner) copyBlock(from, to operand.Mem) {
	for i := range blockVectors {
		v := k.vector()
		k.move(from.Offset(i*k.vectorBytes), v)
		k.move(v, to.Offset(i*k.vectorBytes))
	}
}

// block takes a block from the end with less room. A branch for that choice
// would be mispredicted half of the time.
func (k *partitioner) block(front, back reg.Register) {
	size := blockVectors * k.vectorBytes
	roomy, from, nextFront, ahead, frontAhead := build.GP64(), build.GP64(), build.GP64(), build.GP64(), build.GP64()
	build.LEAQ(k.key(k.p, k.lows).Offset(size), roomy)
	build.LEAQ(at(back, -size), from)
	build.LEAQ(at(front, size), nextFront)
	build.LEAQ(at(from, -prefetchBlocks*size), ahead)
	build.LEAQ(at(front, prefetchBlocks*size), frontAhead)
	build.CMPQ(front, roomy)
	build.CMOVQCC(from, back)
	build.CMOVQCS(front, from)
	build.CMOVQCS(nextFront, front)
	build.CMOVQCS(frontAhead, ahead)
	var vectors [blockVectors]reg.VecVirtual
	for i := range vectors {
		vectors[i] = k.vector()
		k.move(at(from, i*k.vectorBytes), vectors[i])
	}
	for line := 0; line < size; line += cacheLine {
		build.PREFETCHT0(at(ahead, line))
	}
	for i, v := range vectors {
		k.step(v, i, nil)
	}
	build.SUBQ(operand.U32(size), k.highs)
}

// finish stores the keys in held: two blocks, and unread bytes more. The part of a
// vector goes first. The gap is then whole vectors, so a step's two stores either
// coincide or do not touch.
func (k *partitioner) finish(held, unread reg.Register) {
	part, last := copyOf(unread), build.GP64()
	build.ANDQ(operand.U8(k.vectorBytes-1), part)
	build.SUBQ(part, unread)
	build.LEAQ(operand.Mem{Base: held, Index: unread, Scale: 1, Disp: 2 * blockVectors * k.vectorBytes}, last)
	keys, spare, v := copyOf(part), build.GP64(), k.vector()
	build.SHRQ(operand.U8(bits.TrailingZeros(uint(k.keyBytes))), keys)
	build.MOVQ(operand.U32(1<<k.lanes()-1), spare)
	build.SHRXQ(keys, spare, spare)
	build.SHLXQ(keys, spare, spare)
	k.move(at(last, 0), v)
	k.step(v, 0, spare)
	build.SUBQ(part, k.highs)

	build.Label("vector")
	k.move(at(held, 0), v)
	k.step(v, 0, nil)
	build.SUBQ(operand.U8(k.vectorBytes), k.highs)
	build.ADDQ(operand.U8(k.vectorBytes), held)
	build.CMPQ(held, last)
	build.JCS(operand.LabelRef("vector"))
}

// step stores v, when highs has not yet been moved for so many earlier steps. If
// spare is not nil, it masks the last lanes, which hold no keys. They go between
// the low keys and the high ones.
func (k *partitioner) step(v reg.VecVirtual, earlier int, spare reg.Register) {
	low, inMask := build.GP64(), build.K()
	if k.avx512() {
		k.bySize(build.VPCMPGTD, build.VPCMPGTQ)(v, k.pivot, inMask)
		build.KMOVW(inMask, low.As32())
	} else {
		below := k.vector()
		k.bySize(build.VPCMPGTD, build.VPCMPGTQ)(v, k.pivot, below)
		if k.keyBytes == 4 {
			build.VMOVMSKPS(below, low.As32())
		} else {
			build.VMOVMSKPD(below, low.As32())
		}
	}
	if spare != nil {
		build.ORQ(spare, low)
	}
	ordered := k.vector()
	switch order := (operand.Mem{Base: k.orders, Index: low, Scale: 8}); {
	case !k.avx512():
		build.VPMOVZXBD(order, ordered)
		build.VPERMD(v, ordered, ordered)
	case k.lanes() == 8:
		build.VPMOVZXBQ(order, ordered)
		build.VPERMQ(v, ordered, ordered)
	default:
		// A table would be too large. Compressing straight to memory is very slow on Zen 4.
		if spare != nil {
			build.KMOVW(low.As32(), inMask)
		}
		high := build.K()
		build.KNOTW(inMask, high)
		build.VPCOMPRESSD_Z(v, high, ordered)
		build.VPERMD(ordered, k.reversal, ordered)
		build.VPCOMPRESSD(v, inMask, ordered)
	}
	k.move(ordered, k.key(k.p, k.lows))
	k.move(ordered, k.key(k.highs, k.lows).Offset(-(earlier+1)*k.vectorBytes))
	if spare != nil {
		build.XORQ(spare, low)
	}
	build.POPCNTQ(low, low)
	build.ADDQ(low, k.lows)
}
