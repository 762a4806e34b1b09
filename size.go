package stride

import (
	"context"
	"reflect"
)

// Size gives each item's size, in any unit: bytes, rows or tokens. The limit then takes no
// large item for a slow downstream. It is a hint, and wrong sizes do about as well as none.
// [Budget], [SizeRate] and [LargestFirst] need it.
//
// size is called once for each item, and a negative size counts as 0. T must be the
// type of the call's items. It applies to neither a [Pool] nor [Do].
func Size[T any](size func(T) int64) Option {
	need("Size", "size", size != nil)
	return Option{name: "Size", needs: many, item: reflect.TypeFor[T](), apply: func(c *config) { c.Size = size }}
}

// Budget keeps the sum of the items' sizes at or under n, as a bound on memory; 0 means no
// budget. It needs [Size]. An item larger than n runs alone, and smaller ones never starve it.
//
// An item counts from its first try. With a source it counts from when it is read, and one
// item may be read beyond that. It counts until its task has ended, or until the loop body,
// yield or emit that gets its result has returned. A budget belongs to one call: nested calls
// do not count, nor do the items that wait in a [Walk], or the results of [Map]. [Buffer]
// still bounds the number of items.
func Budget(n int64) Option {
	needCount("Budget", "n", n)
	return Option{name: "Budget", needs: many, needsSize: true, apply: func(c *config) { c.SizeBudget = n }}
}

// SizeRate is [Rate] by the item's size, for tokens a minute or bytes a second. The two may be
// combined. A *rate.Limiter of golang.org/x/time fits: if w has a positive Burst() int, a
// larger size is awaited in pieces. Size 0 waits for nothing.
func SizeRate(w interface {
	WaitN(context.Context, int) error
}) Option {
	need("SizeRate", "w", w != nil)
	return Option{name: "SizeRate", needs: many, needsSize: true, apply: func(c *config) { c.SizeRate = w }}
}

// LargestFirst makes [Each] and [Map] start the items by falling size, so that the job
// does not end on one long straggler. Results and indexes are those of the input.
func LargestFirst() Option {
	return Option{name: "LargestFirst", needs: whole, needsSize: true, apply: func(c *config) { c.LargestFirst = true }}
}
