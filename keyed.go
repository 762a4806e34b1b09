package stride

import (
	"context"
	"iter"
	"reflect"

	"github.com/stride-go/stride/internal/call"
	"github.com/stride-go/stride/internal/gate"
	"github.com/stride-go/stride/internal/keyed"
)

// A KeyedLimiter has a [Limiter] for each key, such as a host or a tenant. It is
// [PerKey] that outlives a call, so that all the calls of a service together keep
// to each key's limit:
//
//	hosts := &stride.KeyedLimiter[string]{New: func(string) *stride.Limiter {
//		return stride.NewLimiter(stride.Bounds{Max: 8})
//	}}
//	pages, err := stride.Map(ctx, urls, fetch, stride.WithKeyedLimiter(hosts, hostOf))
//
// A key is forgotten once it has been idle for 90 seconds and is not paused, or
// when 16,384 other idle keys have been used since. So memory follows the keys
// that are in use.
//
// The zero value is ready to use. A KeyedLimiter owns no goroutine, is safe for
// concurrent use, and must not be copied or changed after first use.
type KeyedLimiter[K comparable] struct {
	// New returns the Limiter for a key that is new or was forgotten. If New is
	// nil or returns nil, the key gets the default bounds. It may be called from
	// many goroutines, and must not use the KeyedLimiter.
	New func(K) *Limiter

	set keyed.Set
}

func (l *KeyedLimiter[K]) newGate(key any) *gate.Gate {
	if l.New == nil {
		return nil
	}
	typed, _ := key.(K) // It fails only for a nil interface.
	return l.New(typed).gate()
}

// Do is the function [Do] under key's limit. Use it for a key that is known only
// inside a task, as after a redirect.
//
// A task that runs under a key of l may call Do, if it passes on its context. With
// the same key the two count as one, as on a [Limiter]. With another it counts for
// both. But if tasks ask for each other's keys, one stops counting for its earlier
// keys until Do returns, so that they do not deadlock.
//
// Do takes the options of the function Do, except [WithLimiter].
func (l *KeyedLimiter[K]) Do(ctx context.Context, key K, fn func(context.Context) error, opts ...Option) error {
	need("Do", "fn", fn != nil)
	cfg := configure("KeyedLimiter.Do", ends, opts)
	if cfg.Limiter != nil {
		panic("stride: option WithLimiter does not apply to KeyedLimiter.Do")
	}
	entry := l.set.Enter(key)
	defer entry.Leave()
	cfg.Limiter = entry.Gate(l.newGate)
	nest := l.set.Nest(ctx)
	defer nest.End()
	cfg.Entry = nest.Key(entry, cfg.Limiter)
	return call.Do(ctx, cfg, fn)
}

// All yields the state of each key that l remembers, in no order. The loop's body
// may use l.
func (l *KeyedLimiter[K]) All() iter.Seq2[K, Stats] {
	return func(yield func(K, Stats) bool) {
		for key, g := range l.set.All() {
			typed, _ := key.(K)
			if !yield(typed, Stats(g.Stats(nil))) {
				return
			}
		}
	}
}

// WithKeyedLimiter is like [PerKey], but takes each key's limit from l, and shares
// it with l's other users. Of the two options, the last one wins.
//
// Within a task of l, the call nests as [KeyedLimiter.Do] does. So that task may stop
// counting for its key until the call ends, even while it runs a loop over a [Stream]
// or feeds a [Sink]. If the call is cancelled, it counts again at once, as after [Blocking].
func WithKeyedLimiter[T any, K comparable](l *KeyedLimiter[K], key func(T) K) Option {
	need("WithKeyedLimiter", "l", l != nil)
	need("WithKeyedLimiter", "key", key != nil)
	return Option{name: "WithKeyedLimiter", needs: many, item: reflect.TypeFor[T](), apply: func(c *config) {
		c.Key, c.Keys, c.NewKey = func(item T) any { return key(item) }, &l.set, l.newGate
	}}
}
