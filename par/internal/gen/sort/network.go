package main

import (
	"fmt"
	"maps"
	"math/bits"
	"slices"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
)

// A network sorts 4, 8 or 16 vectors, its rows. One of 32 would double the code.
const fewestRows, mostRows = 4, 16

func (t target) network() {
	t.begin("network", "func(p *%[1]s, rows int)", fmt.Sprintf("sorts rows × %d keys; rows is 4, 8 or 16.", t.lanes()))
	p, count := param("p"), param("rows")
	for rows := mostRows; rows >= fewestRows; rows /= 2 {
		fewer := fmt.Sprint("below", rows)
		if rows > fewestRows {
			build.CMPQ(count, operand.U8(rows))
			build.JLT(operand.LabelRef(fewer))
		}
		t.sortRows(at(p, 0), rows)
		end()
		if rows > fewestRows {
			build.Label(fewer)
		}
	}
}

// A matrix is the keys in a bitonic sorting network. Each key has an index, which
// is its place in the end. Some bits of the index choose its lane, and the others
// its row. A stage of the network compares the keys whose indexes differ in one bit.
// If that bit chooses the row, this takes only the minimum and maximum of two
// rows. Otherwise a shuffle first trades it for one that does.
type matrix struct {
	*registers
	layout layout
	rows   map[int]*row // by the index of their first lane
}

func (t target) sortRows(keys operand.Mem, count int) {
	rowBits := bits.TrailingZeros(uint(count))
	indexBits := rowBits + bits.TrailingZeros(uint(t.lanes()))
	// The input has no order, so the low bits may as well choose the row. Then the
	// first merges need no shuffle, and can use a shorter network.
	m := matrix{newRegisters(t, keys), t.layoutFrom(rowBits), map[int]*row{}}
	for i := range count {
		m.rows[i] = &row{home: i}
	}
	for _, pair := range oddEvenMergeSort(count) {
		m.order(m.rows[pair[0]], m.rows[pair[1]])
	}
	var stages []int
	for top := rowBits; top < indexBits; top++ {
		for bit := top; bit >= 0; bit-- {
			stages = append(stages, bit)
		}
	}
	for i, trades := range t.plan(m.layout, stages, indexBits) {
		for _, trade := range trades {
			m.trade(trade)
		}
		if i == len(stages) {
			break
		}
		bit := stages[i]
		if i == 0 || stages[i-1] == 0 {
			m.reverseUpperHalves(bit)
		}
		for _, low := range m.without(bit) {
			m.order(m.rows[low], m.rows[low|1<<bit])
		}
	}
	var sorted []*row
	for i := range count {
		sorted = append(sorted, m.rows[i*t.lanes()])
	}
	m.storeAll(sorted)
}

// oddEvenMergeSort lists the comparisons of Batcher's network for n keys.
func oddEvenMergeSort(n int) (pairs [][2]int) {
	for run := 1; run < n; run *= 2 {
		for gap := run; gap > 0; gap /= 2 {
			for i := range n - gap {
				if i&gap == gap%run && i/(2*run) == (i+gap)/(2*run) {
					pairs = append(pairs, [2]int{i, i + gap})
				}
			}
		}
	}
	return pairs
}

// without lists the rows whose index lacks the bit.
func (m *matrix) without(bit int) []int {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(m.rows)), func(i int) bool { return i>>bit&1 == 1 })
}

func (m *matrix) trade(t trade) {
	layout, out := m.layout.after(t)
	rows := map[int]*row{}
	for _, i := range m.without(t.bit) {
		a, b := m.rows[i], m.rows[i|1<<t.bit]
		m.combine(a, b, t.low, t.high)
		rows[i], rows[i|1<<out] = a, b
	}
	m.layout, m.rows = layout, rows
}

// reverseUpperHalves begins a merge of sorted runs of 2^bit keys, by reversing every second one.
func (m *matrix) reverseUpperHalves(bit int) {
	inRows, places := 1<<bit-1, 0
	for place, b := range m.layout {
		if b != unused && b < bit {
			inRows &^= 1 << b
			places |= 1 << place
		}
	}
	rows := maps.Clone(m.rows)
	for _, i := range m.without(bit) {
		upper := m.rows[i|1<<bit]
		m.mirror(m.load(upper), places)
		rows[(i|1<<bit)^inRows] = upper
	}
	m.rows = rows
}
