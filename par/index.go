package par

import (
	"sync/atomic"

	"github.com/stride-go/stride/par/internal/share"
)

// IndexFunc returns the lowest index whose element satisfies match, or -1 if
// there is none. It may call match on some elements past that index.
func IndexFunc[S ~[]E, E any](s S, match func(E) bool) int {
	need(match != nil, "match in IndexFunc")
	return share.Search(len(s), share.SiteOf(match, len(s)), func(lo, hi int, yield *atomic.Bool) (int, bool) {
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
