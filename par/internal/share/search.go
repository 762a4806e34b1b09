package share

import "sync/atomic"

// A finder counts the misses from lo on. It stops at a hit, at hi or, as a task may, on yield.
type finder func(lo, hi int, yield *atomic.Bool) (misses int, hit bool)

// Search returns the first hit in [0, n), or -1.
func Search(n int, at Site, find finder) int {
	t := &searchTask{find: find}
	t.lowest.Store(int64(n))
	Run(n, t, frontFirst, at)
	if i := int(t.lowest.Load()); i < n {
		return i
	}
	return -1
}

type searchTask struct {
	find   finder
	lowest atomic.Int64 // the best hit so far, or n; it only falls
}

func (t *searchTask) Fork(int) Task { return t }

func (t *searchTask) Run(lo, hi int, yield *atomic.Bool) int {
	if int64(lo) > t.lowest.Load() {
		return Finished
	}
	misses, hit := t.find(lo, hi, yield)
	if !hit {
		return lo + misses
	}
	for at := int64(lo + misses); ; {
		if old := t.lowest.Load(); old < at || t.lowest.CompareAndSwap(old, at) {
			return Finished
		}
	}
}
