package stride

import (
	"context"
	"fmt"
	"reflect"
	"time"

	"github.com/stride-go/stride/internal/engine"
	"github.com/stride-go/stride/internal/retry"
)

// An Option adjusts a call or a [Pool]. Of a repeated option the last wins. An
// option given to a call that it does not apply to panics, as does a negative
// count or a nil function.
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
	keys                       // joining calls but ConsumeByKey
	whole                      // Each and Map
	walks                      // Walk

	joining = ends | many | keys
)

type config = engine.Config

func configure(call string, has traits, opts []Option) *config {
	c := &config{Buffer: -1, ItemError: newItemError, IndexOf: indexOf}
	c.Policy = retry.Policy{Retries: retry.Retries, Joins: has&many != 0, MayDrop: has != buffers}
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

// configureFor is configure for a call with items of type T and results of type R.
func configureFor[T, R any](call string, has traits, opts []Option) *config {
	c := configure(call, has, opts)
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

// Workers runs exactly n tasks at once. 0 means self-sizing, the default.
// It replaces an earlier [MaxWorkers].
func Workers(n int) Option {
	needCount("Workers", "n", n)
	return Option{apply: func(c *config) { c.Min, c.Max = n, n }}
}

// MaxWorkers keeps a self-sizing limit at or under n. 0 means the default
// ceiling. It replaces an earlier [Workers].
func MaxWorkers(n int) Option {
	needCount("MaxWorkers", "n", n)
	return Option{apply: func(c *config) { c.Min, c.Max = 0, n }}
}

// WithLimiter shares l's limit and what it has learned. [Workers] or
// [MaxWorkers] beside it caps this call's share. A nil l has no effect.
func WithLimiter(l *Limiter) Option {
	if l == nil {
		return Option{}
	}
	return Option{apply: func(c *config) { c.Limiter = l.gate() }}
}

// Recover turns a task's panic into its error, a [*PanicError].
func Recover() Option { return Option{apply: func(c *config) { c.Recover = true }} }

// Rate awaits w before each try, holding the try's place. An error from w fails
// the item. A *rate.Limiter of golang.org/x/time fits.
func Rate(w interface{ Wait(context.Context) error }) Option {
	need("Rate", "w", w != nil)
	return Option{apply: func(c *config) { c.Rate = w }}
}

// OnError calls fn for each failed task, after its last try, one call at a time.
// It runs in the task's place, so it must not wait for another of that limiter.
func OnError(fn func(*ItemError)) Option {
	need("OnError", "fn", fn != nil)
	return Option{apply: func(c *config) { c.OnError = func(err error) { fn(err.(*ItemError)) } }}
}

// KeepGoing lets a failure stop nothing. The call's error then joins an
// [*ItemError] for each failure, in index order, and after them the source's error
// or the cause of a cancellation; see [Failures]. [Walk] and the calls with a source
// may never end, so they keep the first 100 and count the rest in the message.
// [Stream] yields each ItemError in its place. It does not apply to a [Pool].
func KeepGoing() Option {
	return Option{name: "KeepGoing", needs: ends, apply: func(c *config) { c.Policy.KeepGoing = true }}
}

// Progress is how far a call has come.
type Progress struct {
	Done   int // tasks that have ended, the failed ones included
	Failed int
	Total  int // -1 if unknown
	Limit  int
}

// OnProgress calls fn as tasks finish, one call at a time and at most ten a
// second, and once at the end. It does not apply to a [Pool].
func OnProgress(fn func(Progress)) Option {
	need("OnProgress", "fn", fn != nil)
	return Option{name: "OnProgress", needs: ends, apply: func(c *config) { c.OnProgress = func(p engine.Progress) { fn(Progress(p)) } }}
}

// Unordered makes [Stream], [Pipe] and a [Sink] give results as they finish.
func Unordered() Option {
	return Option{name: "Unordered", needs: yields, apply: func(c *config) { c.Unordered = true }}
}

// Buffer holds at most limit + n items, whether queued, running, paused or
// finished. It applies to a [Pool] and to the calls with a source. Memory follows
// what waits, not n.
//
// The default is 0 for [Consume], and 1,024 for [ConsumeByKey] and a Pool, and with [PerKey]. For
// [Stream], [Pipe] and a [Sink] it is four times the limit, or 1,024 while tasks take only
// microseconds.
func Buffer(n int) Option {
	needCount("Buffer", "n", n)
	return Option{name: "Buffer", needs: buffers, apply: func(c *config) { c.Buffer = n }}
}
