package par

import "unsafe"

// blocks is the number of blocks of the given size that hold n elements.
func blocks(n, size int) int { return n/size + min(n%size, 1) }

// block is block i of s. The last may be short.
func block[E any](s []E, i, size int) []E {
	s = s[i*size:]
	return s[:min(size, len(s))]
}

// cut is where part i begins when n elements are split into even parts.
func cut(n, i, parts int) int { return i*(n/parts) + min(i, n%parts) }

// view is the memory of s as as many elements of another type, which is no
// larger and has its pointers in the same places.
func view[To, From any](s []From) []To {
	return unsafe.Slice((*To)(unsafe.Pointer(unsafe.SliceData(s))), len(s))
}

// passBlock is the unit of a simple pass over a slice, and passBlocks of them
// take about as long as worthHelp at a nanosecond an element.
const passBlock, passBlocks = 1 << 14, 8

// pass calls body on ranges that cover [0, n), for work of about a nanosecond
// an element. Each range but the last is passBlock long.
func pass(n int, body func(lo, hi int)) {
	count := blocks(n, passBlock)
	one := indexTask(func(i int) { body(i*passBlock, i*passBlock+min(passBlock, n-i*passBlock)) })
	if count < passBlocks {
		one.run(0, count, &never)
		return
	}
	spread(count, one)
}

func reverse[E any](s []E) {
	pass(len(s)/2, func(lo, hi int) {
		front, back := s[lo:hi], s[len(s)-hi:len(s)-lo]
		for i, j := 0, len(back)-1; i < len(front) && j >= 0; i, j = i+1, j-1 {
			front[i], back[j] = back[j], front[i]
		}
	})
}

func fill[E any](s []E, x E) {
	done := min(len(s), 32) // Beyond this, copying is faster.
	for i := range s[:done] {
		s[i] = x
	}
	for done < len(s) {
		done += copy(s[done:], s[:min(done, 2048)])
	}
}
