package stride

import (
	"context"
	"fmt"
	"reflect"
	"time"

	"github.com/stride-go/stride/internal/engine"
	"github.com/stride-go/stride/internal/recall"
	"github.com/stride-go/stride/internal/retry"
)

// An Option adjusts a call or a [Pool]. If an option is given twice, the last
// one wins.
//
// Mistakes panic: a negative number, a nil function, or an option that does not
// apply to the call that it is given to.
type Option struct {
	name  string
	needs traits // what a call must have for the option to apply
	apply func(*config)

	item, result reflect.Type // that it is for; nil if any will do
	needsSize    bool
}

// traits are what tells the calls apart, as far as options go.
type traits uint8

const (
	ends    traits = 1 << iota // everything but a Pool
	many                       // and has many items: everything but a Pool and Do
	buffers                    // calls with a source, and a Pool
	yields                     // Stream, Pipe and Sink
	inOrder                    // those that have their items in an order, but ConsumeByKey
	whole                      // Each and Map
	walks                      // Walk

	joining = ends | many
)

type config = engine.Config

func configure(call string, has traits, opts []Option) *config {
	c := &config{Buffer: -1, ItemError: newItemError, IndexOf: indexOf}
	c.Policy = retry.Policy{Retries: retry.Default, Many: has&(many|buffers) != 0, MayDrop: has != buffers}
	for _, o := range opts {
		if o.needs&^has != 0 {
			panic(fmt.Sprintf("stride: option %s does not apply to %s", o.name, call))
		}
		if o.apply != nil {
			o.apply(c)
		}
	}
	return c
}

var plainSlice = configure("Each", joining, nil)

// configureFor is configure for a call with items of type T, results of type R and the task function fn.
func configureFor[T, R any](call string, has traits, fn any, opts []Option) *config {
	if len(opts) == 0 && has&whole != 0 {
		return plainSlice // Its shape finds the Site.
	}
	c := configure(call, has, opts)
	c.Site = recall.For(fn)
	for _, o := range opts {
		for _, t := range [][2]reflect.Type{{o.item, reflect.TypeFor[T]()}, {o.result, reflect.TypeFor[R]()}} {
			if t[0] != nil && t[0] != t[1] {
				panic(fmt.Sprintf("stride: option %s is for %v, but this %s has %v", o.name, t[0], call, t[1]))
			}
		}
		if o.needsSize && c.Size == nil {
			panic(fmt.Sprintf("stride: option %s needs Size", o.name))
		}
	}
	return c
}

func needCount[N int | int64 | time.Duration](call, argument string, n N) {
	if n < 0 {
		panic(fmt.Sprintf("stride: %s: %s is negative: %v", call, argument, n))
	}
}

func need(call, argument string, given bool) {
	if !given {
		panic(fmt.Sprintf("stride: %s: %s is nil", call, argument))
	}
}

// Workers fixes the limit at n, so stride does not adjust it. 0 means a
// self-sizing limit, which is the default. It replaces an earlier [MaxWorkers].
func Workers(n int) Option {
	needCount("Workers", "n", n)
	return Option{apply: func(c *config) { c.Min, c.Max = n, n }}
}

// MaxWorkers lets stride adjust the limit, but never above n. 0 means the
// default ceiling, which [Bounds] describes. It replaces an earlier [Workers].
func MaxWorkers(n int) Option {
	needCount("MaxWorkers", "n", n)
	return Option{apply: func(c *config) { c.Min, c.Max = 0, n }}
}

// WithLimiter makes a call or a [Pool] share l's limit with l's other users. If
// you also give [Workers] or [MaxWorkers], that number caps this call's share.
// A nil l has no effect.
func WithLimiter(l *Limiter) Option {
	if l == nil {
		return Option{}
	}
	return Option{apply: func(c *config) { c.Limiter = l.gate() }}
}

// Recover turns a panic in a task into an ordinary failure of that task, whose
// error is a [*PanicError].
func Recover() Option { return Option{apply: func(c *config) { c.Recover = true }} }

// Rate keeps to a quota, such as 100 requests a second, by calling w.Wait
// before each attempt. A *rate.Limiter from golang.org/x/time/rate works as w.
//
// An attempt counts against the limit while it waits for w. If w returns an
// error, the item fails.
func Rate(w interface{ Wait(context.Context) error }) Option {
	need("Rate", "w", w != nil)
	return Option{apply: func(c *config) { c.Rate = w }}
}

// OnError calls fn for each task that fails, after its last attempt. The calls
// are made one at a time.
//
// The task still counts against the limit while fn runs, so fn must not wait
// for other work under the same limit.
func OnError(fn func(*ItemError)) Option {
	need("OnError", "fn", fn != nil)
	return Option{apply: func(c *config) { c.OnError = func(err error) { fn(err.(*ItemError)) } }}
}

// KeepGoing runs the remaining items after one fails. It does not apply to a
// [Pool], which always keeps going.
//
// The call's error then holds an [*ItemError] for each failure, in the order of
// the input, and [Failures] lists them. After them comes the source's error or
// the cause of a cancellation, if there was one.
//
// [Walk], a [Sink] and the calls that read a [Source] may never end, so they
// keep only the first 100 failures and count the rest in the message. Use
// [OnError] to see them all. [Stream] yields each ItemError where the item's
// result would have been.
func KeepGoing() Option {
	return Option{name: "KeepGoing", needs: ends, apply: func(c *config) { c.Policy.KeepGoing = true }}
}

// Progress tells [OnProgress] how far a call has come.
type Progress struct {
	Done   int // tasks that have ended, including those that failed
	Failed int // tasks that have failed
	Total  int // the number of items, or -1 if that is unknown
	Limit  int // how many attempts may run at once just now
}

// OnProgress calls fn as tasks finish, at most ten times a second, and once
// more at the end. The calls are made one at a time. It does not apply to a
// [Pool].
func OnProgress(fn func(Progress)) Option {
	need("OnProgress", "fn", fn != nil)
	return Option{name: "OnProgress", needs: ends, apply: func(c *config) { c.OnProgress = func(p engine.Progress) { fn(Progress(p)) } }}
}

// Unordered makes [Stream], [Pipe] and a [Sink] deliver each result as soon as
// it is ready, instead of in the order of the input.
func Unordered() Option {
	return Option{name: "Unordered", needs: yields, apply: func(c *config) { c.Unordered = true }}
}

// Buffer sets how many items may be held beyond the limit. At most limit + n
// items are held at once, whether they are queued, running, waiting for a
// retry, or finished and waiting to be delivered. Memory is used only for the
// items that are there, so a large n costs nothing by itself.
//
// It applies to a [Pool], a [Sink] and the calls that read a [Source]. The
// default is:
//
//   - 0 for [Consume], but up to 1,024 items that are refused or in [Blocking] do not count
//   - 1,024 for a Pool, for [ConsumeByKey], and for any call with [PerKey],
//     [WithKeyedLimiter] or [SerialBy]
//   - four times the limit for [Stream], [Pipe] and a Sink, or 1,024 while
//     their tasks take only microseconds
func Buffer(n int) Option {
	needCount("Buffer", "n", n)
	return Option{name: "Buffer", needs: buffers, apply: func(c *config) { c.Buffer = n }}
}
