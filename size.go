package stride

import (
	"context"
	"reflect"
)

// Size tells stride how large each item is, in any unit, such as bytes, rows or
// tokens. Give it when items differ widely, so that stride does not mistake a
// large item for a slow server. For that purpose it is only a hint, and wrong
// sizes do about as well as none. [Budget], [SizeRate] and [LargestFirst]
// require it.
//
// size is called once for each item, and a negative size counts as 0. T must be
// the type of the call's items. Size does not apply to a [Pool] or [Do].
func Size[T any](size func(T) int64) Option {
	need("Size", "size", size != nil)
	return Option{name: "Size", needs: many, item: reflect.TypeFor[T](), apply: func(c *config) { c.Size = size }}
}

// Budget bounds memory by keeping the total [Size] of the items in progress at
// or under n. 0 means no budget. This uploads at most 64 MiB at a time:
//
//	size := stride.Size(func(f File) int64 { return f.Size })
//	err := stride.Each(ctx, files, upload, size, stride.Budget(64<<20))
//
// An item larger than n runs alone. Smaller items cannot keep a large one
// waiting for ever.
//
// An item counts from its first attempt until its task ends. An item from a
// [Source] counts from when it is read, and one more item may be read and wait
// for room. In [Stream], [Pipe] and a [Sink], an item counts until the code
// that receives its result has returned.
//
// The budget does not cover nested calls, the items that wait in a [Walk], or
// the results that [Map] collects. [Buffer] still bounds the number of items.
func Budget(n int64) Option {
	needCount("Budget", "n", n)
	return Option{name: "Budget", needs: many, needsSize: true, apply: func(c *config) { c.SizeBudget = n }}
}

// SizeRate keeps to a quota of bytes a second or tokens a minute, by calling
// w.WaitN with the item's [Size] before each attempt. It may be combined with
// [Rate]. An item of size 0 does not wait.
//
// A *rate.Limiter from golang.org/x/time/rate works as w. If w has a method
// Burst() int with a positive result, a larger size is requested in pieces no
// larger than that.
func SizeRate(w interface {
	WaitN(context.Context, int) error
}) Option {
	need("SizeRate", "w", w != nil)
	return Option{name: "SizeRate", needs: many, needsSize: true, apply: func(c *config) { c.SizeRate = w }}
}

// LargestFirst makes [Each] and [Map] start the items with the greatest [Size]
// first, so that the job does not end with one long item running alone. Results
// and indexes keep the order of the input.
func LargestFirst() Option {
	return Option{name: "LargestFirst", needs: whole, needsSize: true, apply: func(c *config) { c.LargestFirst = true }}
}
