package vector

import "unsafe"

// A Code maps the bits of numbers one to one to keys of the same order. It adds
// before, flips some bits if the sum is negative, and adds after.
type Code[K Key] struct{ before, flip, after K }

func least[K Key]() K { return -1 << (8*unsafe.Sizeof(K(0)) - 1) }

// Unsigned is the code for unsigned integers.
func Unsigned[K Key]() Code[K] { return Code[K]{after: least[K]()} }

// Float is the code for floats, with NaNs first. Flipping the magnitude of the
// negative ones orders all floats, but leaves NaNs at both ends. Adding the
// number of positive NaNs wraps those round to the front.
func Float[K Key]() Code[K] {
	fractionBits := 52
	if unsafe.Sizeof(K(0)) == 4 {
		fractionBits = 23
	}
	return Code[K]{flip: ^least[K](), after: 1<<fractionBits - 1}
}

// Inverse is the code that undoes c.
func (c Code[K]) Inverse() Code[K] { return Code[K]{-c.after, c.flip, -c.before} }

// Apply replaces each element of s with its code.
func (c Code[K]) Apply(s []K) {
	if c != (Code[K]{}) {
		recodePortable(s[recodeRounds(s, c):], c)
	}
}
