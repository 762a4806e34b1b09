package engine

import (
	"context"
	"time"

	"github.com/stride-go/stride/internal/gate"
	"github.com/stride-go/stride/internal/keyed"
	"github.com/stride-go/stride/internal/recall"
	"github.com/stride-go/stride/internal/retry"
)

// DefaultBuffer is the buffer where items are cheap to hold.
const DefaultBuffer = 1024

// A Config is the options of a call or a pool. It does not change once in use.
type Config struct {
	Min, Max int // bounds on the limit, or a cap beside Limiter. 0: the default
	Limiter  *gate.Gate
	Site     *recall.Site // what earlier calls with the same task function have learned; may be nil
	Policy   retry.Policy
	Timeout  time.Duration
	Rate     interface{ Wait(context.Context) error }
	Buffer   int // -1: the shape's default

	ItemError  func(index int, item any, err error) error
	IndexOf    func(itemError error) int
	OnError    func(error) // given what ItemError returned
	OnProgress func(Progress)

	OnSkip, OnDrop func(any)

	// These are a func(T) int64 and two func(T) any of the call's item, as the API has checked, or nil.
	Size, Key, Serial any

	SizeBudget int64 // 0: none
	SizeRate   interface {
		WaitN(context.Context, int) error
	}
	KeyMin, KeyMax int // for the keys' gates, unless they are in Keys
	Keys           *keyed.Set
	NewKey         func(key any) *gate.Gate
	Entry          gate.Key // in Do: whose gate Limiter is, if any

	LargestFirst, NewestFirst bool
	Recover, Unordered        bool
	Insists                   bool // in Do: a try that nears its deadline while it waits raises the limit
}

// Progress has the fields of stride.Progress.
type Progress struct{ Done, Failed, Total, Limit int }

// BufferOr returns the Buffer that was chosen, or else n.
func (c *Config) BufferOr(n int) int {
	if c.Buffer < 0 {
		return n
	}
	return c.Buffer
}

// Rated reports whether tries wait for a rate.
func (c *Config) Rated() bool { return c.Rate != nil || c.SizeRate != nil }
