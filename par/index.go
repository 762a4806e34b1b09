package par

import "sync/atomic"

// IndexFunc returns the lowest index whose element satisfies match, or -1 if
// there is none. It may call match on some elements past that index.
func IndexFunc[S ~[]E, E any](s S, match func(E) bool) int {
	need(match != nil, "match in IndexFunc")
	return search(len(s), siteOf(match, len(s)), func(lo, hi int, yield *atomic.Bool) (int, bool) {
		return firstMatch(s[lo:hi], match, yield)
	})
}

// firstMatch is out of line, so that its loop restores fewer registers after each call.
//
//go:noinline
func firstMatch[E any](s []E, match func(E) bool, yield *atomic.Bool) (misses int, hit bool) {
	for i := 1; i < len(s); i += 2 {
		switch {
		case match(s[i-1]):
			return i - 1, true
		case match(s[i]):
			return i, true
		case yield.Load():
			return i + 1, false
		}
	}
	if len(s)%2 == 1 && match(s[len(s)-1]) {
		return len(s) - 1, true
	}
	return len(s), false
}

// A finder counts the misses from lo on. It stops at a hit, at hi or, as a task may, on yield.
type finder func(lo, hi int, yield *atomic.Bool) (misses int, hit bool)

// search returns the first hit in [0, n), or -1.
func search(n int, at site, find finder) int {
	t := &searchTask{find: find}
	t.lowest.Store(int64(n))
	share(n, t, frontFirst, at)
	if i := int(t.lowest.Load()); i < n {
		return i
	}
	return -1
}

type searchTask struct {
	find   finder
	lowest atomic.Int64 // the best hit so far, or n; it only falls
}

func (t *searchTask) fork(int) task { return t }

func (t *searchTask) run(lo, hi int, yield *atomic.Bool) int {
	if int64(lo) > t.lowest.Load() {
		return finished
	}
	misses, hit := t.find(lo, hi, yield)
	if !hit {
		return lo + misses
	}
	for at := int64(lo + misses); ; {
		if old := t.lowest.Load(); old < at || t.lowest.CompareAndSwap(old, at) {
			return finished
		}
	}
}
