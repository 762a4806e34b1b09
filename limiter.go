package stride

import (
	"context"
	"fmt"
	"time"

	"github.com/stride-go/stride/internal/call"
	"github.com/stride-go/stride/internal/gate"
)

// A Limiter is a self-sizing limit that many calls can share, and that
// remembers what it has learned from one call to the next. Make one for each
// server, and use it for all the work that goes there, through [WithLimiter] or
// [Limiter.Do]:
//
//	database := stride.NewLimiter(stride.Bounds{Max: 20})
//	err := stride.Each(ctx, rows, insert, stride.WithLimiter(database))
//
// The limit starts at GOMAXPROCS, and goes straight to 32 if the tasks turn out
// to wait. Beyond that it grows when the timings show that more would help, or
// slowly while no task finishes. It always stays within its bounds.
//
// The zero value is ready to use, and has the default bounds. A Limiter owns no
// goroutine and needs no closing. It is safe for concurrent use, and must not
// be copied after first use. In tests, several synctest bubbles may use one
// Limiter in turn, but not at the same time.
//
// # Nested calls on one Limiter
//
// A task may start more work on its own Limiter, if it passes on the context
// that it was given. This does not deadlock when the limit is reached, because
// the outer task and one nested task at a time count as one against the
// limit. The same holds for a [Source] that yields from inside
// Limiter.Do.
//
// If nested work goes on for long, it pauses between tasks to give the
// Limiter's other users a turn. Should nothing then finish for a minute or
// more, those users may be waiting for the nested work, so stride resumes it
// even though that exceeds the limit.
//
// If you nest different Limiters, always nest them in the same order, as you
// would take locks.
type Limiter gate.Gate

func (l *Limiter) gate() *gate.Gate { return (*gate.Gate)(l) }

// NewLimiter returns a Limiter whose limit stays within b. It panics if b is
// invalid.
func NewLimiter(b Bounds) *Limiter {
	needBounds("NewLimiter", b)
	l := new(Limiter)
	l.gate().Init(b.Min, b.Max, nil)
	return l
}

// SetBounds changes the bounds. It may be called at any time, and interrupts no
// running task. It panics if b is invalid.
func (l *Limiter) SetBounds(b Bounds) {
	needBounds("SetBounds", b)
	l.gate().SetBounds(b.Min, b.Max)
}

func needBounds(call string, b Bounds) {
	if err := b.check(); err != nil {
		panic(fmt.Sprintf("stride: %s: impossible Bounds: %v", call, err))
	}
}

// Do waits until the limit allows one more attempt, and then calls fn on the
// caller's goroutine. Callers are served in the order in which they came, unless
// they use [WithPriority]. It is like the function [Do] with [WithLimiter], so it retries fn after
// [Overloaded].
//
// If ctx is done first, Do returns context.Cause(ctx). If fn panics, Do panics
// with a [*PanicError].
func (l *Limiter) Do(ctx context.Context, fn func(context.Context) error) error {
	need("Do", "fn", fn != nil)
	return call.Run(ctx, noOptions, l.gate(), fn, false).Err
}

// TryDo is like [Limiter.Do], but makes one attempt and never waits. If the limit
// allows no more, or the server has asked for a wait, it returns [ErrFull] without
// calling fn. Use it to shed work that is not worth a queue.
//
// A self-sizing limit grows for TryDo, until it is at its maximum or has seen that more
// at once does not help. A new Limiter with no Max lets 256 calls in at once, and more
// only when their latency shows that there is room.
func (l *Limiter) TryDo(ctx context.Context, fn func(context.Context) error) error {
	need("TryDo", "fn", fn != nil)
	e, ran := call.TryRun(ctx, noOptions, l.gate(), fn)
	if !ran {
		return ErrFull
	}
	return e.Err
}

var noOptions = configure("Do", 0, nil)

// Stats describes a [Limiter] or a [Pool] at one moment. docs/monitoring.md
// explains how to read it.
type Stats struct {
	Limit, Running, Waiting       int
	Succeeded, Failed, Overloaded uint64        // attempts, not counting cancelled ones
	Throughput                    float64       // recent successes per second
	Latency                       time.Duration // mean running time of recent successes
	Reason                        string        // why Limit is what it is, for people to read
}

// Stats returns the Limiter's current state.
func (l *Limiter) Stats() Stats { return Stats(l.gate().Stats(nil)) }
