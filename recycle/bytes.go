package recycle

import (
	"math/bits"
	"sync/atomic"
)

const (
	// defaultMaxCap covers large messages and images, without keeping a rare giant.
	defaultMaxCap = 16 << 20

	// The smallest class holds 1<<minShift bytes; less is not worth a pool.
	minShift   = 6
	numClasses = 2 * (bits.UintSize - minShift)

	// cacheBytes bounds what one processor sets aside of one class, unless a
	// single buffer is larger.
	cacheBytes = 1 << 20
)

// Bytes is a pool of byte slices of mixed sizes. It keeps the sizes apart, so a
// large buffer is never used for a small request, and is dropped once the large
// requests stop.
//
// The zero value is ready to use. Like a [Pool], it is safe for concurrent use,
// must not be copied once in use, and drops the buffers that go unused.
type Bytes struct {
	// MaxCap is the capacity of the largest buffer that is kept. 0 means 16
	// MiB. Get and Put panic if it is negative.
	MaxCap int

	classes [numClasses]atomic.Pointer[Pool[[]byte]] // each is made on first use
}

// Get returns a slice of length n, whose capacity is at most max(2n, 128). The
// slice is not zeroed, so it may hold an earlier user's data. Get panics if n
// is negative.
func (b *Bytes) Get(n int) []byte {
	if n < 0 {
		panic("recycle: Bytes.Get with a negative n")
	}
	maxCap := b.maxCap()
	if n > maxCap {
		return make([]byte, n)
	}
	class := classFor(uint(n))
	if p := b.classes[class].Load(); p != nil {
		if buf := p.Get(); buf != nil {
			return buf[:n]
		}
	}
	return make([]byte, n, min(classSize(class), uint(maxCap)))
}

// Put gives buf to the pool. The caller must not use any of buf[:cap(buf)]
// afterwards. buf need not have come from Get.
func (b *Bytes) Put(buf []byte) {
	maxCap := b.maxCap()
	// The largest class whose every request buf can serve.
	class := classFor(uint(cap(buf))+1) - 1
	if cap(buf) == maxCap {
		class = classFor(uint(maxCap)) // no request asks for more
	}
	if class < 0 || cap(buf) > maxCap {
		return
	}
	p := b.classes[class].Load()
	if p == nil {
		p = b.addClass(class)
	}
	p.Put(buf)
}

func (b *Bytes) addClass(class int) *Pool[[]byte] {
	ceiling := min(max(cacheBytes/classSize(class), 1), maxRoom)
	b.classes[class].CompareAndSwap(nil, &Pool[[]byte]{demand: demand{ceiling: int(ceiling)}})
	return b.classes[class].Load()
}

func (b *Bytes) maxCap() int {
	switch {
	case b.MaxCap == 0:
		return defaultMaxCap
	case b.MaxCap < 0:
		panic("recycle: negative MaxCap")
	}
	return b.MaxCap
}

// classSize runs 64, 96, 128, 192, 256 and so on. A class holds the capacities
// from its size up to the next. With two classes to each doubling, that is never
// more than twice a request, whatever buffers are put.
func classSize(class int) uint {
	return uint(2+class&1) << (class/2 + minShift - 1)
}

// classFor returns the smallest class whose size is at least n.
func classFor(n uint) int {
	if n <= 1<<minShift {
		return 0
	}
	top := bits.Len(n-1) - 1
	return 2*(top-minShift) + int((n-1)>>(top-1)&1) + 1
}
