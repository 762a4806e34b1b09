package stride

import (
	"context"
	"fmt"
	"time"

	"github.com/stride-go/stride/internal/call"
	"github.com/stride-go/stride/internal/gate"
)

// A Limiter is a self-sizing limit that outlives one call. It stands for one
// downstream: share it among all the work that goes there, with [WithLimiter] or
// [Limiter.Do], and give other downstreams their own.
//
// A fresh one starts at GOMAXPROCS, and while its tasks block it goes straight up
// to 32. Beyond that it grows on evidence, or slowly while nothing
// finishes. The limit never leaves its bounds.
//
// The zero value has the default bounds. A Limiter owns no goroutine and needs no
// closing. It is safe for concurrent use, and must not be copied after first use.
//
// Several synctest bubbles may use one Limiter in turn, but not at the same time.
type Limiter gate.Gate

func (l *Limiter) gate() *gate.Gate { return (*gate.Gate)(l) }

// NewLimiter returns a Limiter within b. It panics on impossible bounds.
func NewLimiter(b Bounds) *Limiter {
	needBounds("NewLimiter", b)
	l := new(Limiter)
	l.gate().Init(b.Min, b.Max, nil)
	return l
}

// SetBounds changes the bounds, at any time. Running tasks finish. It panics on
// impossible bounds.
func (l *Limiter) SetBounds(b Bounds) {
	needBounds("SetBounds", b)
	l.gate().SetBounds(b.Min, b.Max)
}

func needBounds(call string, b Bounds) {
	if err := b.check(); err != nil {
		panic(fmt.Sprintf("stride: %s: impossible Bounds: %v", call, err))
	}
}

// Do is like the function [Do] with [WithLimiter]. It waits for a place, first come
// first served, and calls fn on the caller's goroutine, again after [Overloaded]. If
// ctx is done first it returns the cause. A panic in fn is raised as a [*PanicError].
func (l *Limiter) Do(ctx context.Context, fn func(context.Context) error) error {
	need("Do", "fn", fn != nil)
	return call.Run(ctx, noOptions, l.gate(), fn).Err
}

var noOptions = configure("Do", 0, nil)

// Stats describes a [Limiter] or a [Pool] at one moment.
type Stats struct {
	Limit, Running, Waiting       int
	Succeeded, Failed, Overloaded uint64        // tries, by outcome; cancelled ones count nowhere
	Throughput                    float64       // successes a second, lately
	Latency                       time.Duration // mean time in fn, lately
	Reason                        string        // for people: why Limit is what it is
}

// Stats returns the present figures.
func (l *Limiter) Stats() Stats { return Stats(l.gate().Stats(nil)) }
