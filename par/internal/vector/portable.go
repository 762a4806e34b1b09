package vector

// These do what the kernels do, for what is too short for one and for other processors.

func partitionPortable[K Key](s []K, pivot K) (lows int) {
	for i, x := range s {
		s[i], s[lows] = s[lows], x
		if x < pivot {
			lows++
		}
	}
	return lows
}

func firstFallPortable[K Key](s []K, from int) int {
	for i := from; i+1 < len(s); i++ {
		if s[i] > s[i+1] {
			return i
		}
	}
	return -1
}

func recodePortable[K Key](s []K, c Code[K]) {
	for i, x := range s {
		x += c.before
		negative := K(int64(x) >> 63) // all ones, or none
		s[i] = (x ^ negative&c.flip) + c.after
	}
}
