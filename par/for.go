package par

import "github.com/stride-go/stride/par/internal/share"

// For calls body with disjoint, non-empty ranges that together cover [0, n).
// Like a loop, it does nothing if n is zero or negative.
//
// A long loop is cut into many short ranges, larger if body has a cost per call.
// Work that needs a costly setup for each range belongs in [Reduce]. A range is
// never split once body has it, so a few costly items in the midst of many cheap
// ones may fall to one processor the first time that body runs. [Map] shares them.
func For(n int, body func(lo, hi int)) {
	need(body != nil, "body in For")
	share.For(n, share.SiteOf(body, n), body)
}

// Do calls each function once, side by side if they take long enough.
func Do(fns ...func()) {
	for _, fn := range fns {
		need(fn != nil, "function in Do")
	}
	if len(fns) > 0 {
		share.Each(len(fns), share.SiteOf(fns[0], len(fns)), func(i int) { fns[i]() })
	}
}

// Map returns a new slice that holds fn(s[i]) at each index i.
func Map[T, R any](s []T, fn func(T) R) []R {
	need(fn != nil, "fn in Map")
	return share.MapInto(make([]R, len(s)), s, fn)
}
