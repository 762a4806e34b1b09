package joblog

import (
	"maps"
	"slices"
)

// A Sieve makes one pass over a list. It tells which items are still to do, and gives them
// numbers that no other item has had in the log, so that a file named by one is never overwritten.
type Sieve struct {
	done    *Done
	skipped []int            // by id
	earlier map[string][]int // by text: the numbers of its unfinished jobs that are yet to be considered
	spare   map[string][]int // by text: the positions of skipped items that no job had as its number
	given   map[int]bool     // the numbers up to LastSeq that this pass has used
	highest int
}

// Sieve starts a pass.
func (d *Done) Sieve() *Sieve {
	return &Sieve{d, make([]int, len(d.successes)), maps.Clone(d.unfinished), map[string][]int{}, map[int]bool{}, d.LastSeq}
}

// Next takes an item and its position in the list, from 1. An item is skipped as often as it has succeeded.
//
// One that is left gets the number under which it failed, or else its position, or that of
// an equal item that was skipped in its stead. If those are taken it gets a new number.
func (s *Sieve) Next(text string, position int) (seq int, todo bool) {
	d := s.done
	if id, ok := d.ids[text]; ok && s.skipped[id] < d.successes[id] {
		s.skipped[id]++
		if !has(d.taken, position) {
			s.spare[text] = append(s.spare[text], position)
		}
		return 0, false
	}
	for _, seq := range s.earlier[text] {
		s.earlier[text] = s.earlier[text][1:]
		if !has(d.spent, seq) && s.give(seq) {
			return seq, true
		}
	}
	for seq := position; ; {
		if !has(d.taken, seq) && s.give(seq) {
			return seq, true
		}
		spare := s.spare[text]
		if len(spare) == 0 {
			s.highest++
			return s.highest, true
		}
		seq, s.spare[text] = spare[0], spare[1:]
	}
}

// give reports whether this pass has yet to use seq, and uses it.
func (s *Sieve) give(seq int) bool {
	if seq > s.highest {
		s.highest = seq
		return true
	}
	if seq > s.done.LastSeq || s.given[seq] {
		return false
	}
	s.given[seq] = true
	return true
}

func has(rising []int, n int) bool {
	_, found := slices.BinarySearch(rising, n)
	return found
}
