package share

import (
	"math/bits"
	"reflect"
	"sync/atomic"
	"time"
)

// history remembers the sites whose last call was long, so that the next one
// hires at once and need not wait for a measurement or the watchdog. It is only
// a hint: a lost or mistaken entry costs time, never a result. An entry is a
// site's upper bits and the base-2 logarithm of a duration. It is written only
// when that changes.
var history [1 << slotBits]atomic.Uint32

const (
	// slotBits gives room for far more sites than a program has hot ones, in 2 KiB.
	slotBits = 9
	// logMask covers the logarithm in an entry.
	logMask = 1<<6 - 1
)

// A Site is a hash of a function's code and the magnitude of its input. The
// zero site has no history.
type Site uint32

// SiteOf is the site of fn on n items.
func SiteOf(fn any, n int) Site {
	return Site(reflect.ValueOf(fn).Pointer()).With(bits.Len(uint(n)))
}

// With derives another site, for a call that has several phases.
func (s Site) With(salt int) Site {
	const odd = 0x9e3779b9 // 2³² ÷ φ, which spreads neighbouring values
	return (s*odd+Site(salt))*odd | 1
}

func (s Site) slot() *atomic.Uint32 { return &history[s>>(32-slotBits)] }

// brief is what recall gives for a site that is known to be short.
const brief time.Duration = 1

// recall is roughly how long the site's last call took, or 0 if that is not known.
func (s Site) recall() time.Duration {
	e := s.slot().Load()
	if s == 0 || e == 0 || (e^uint32(s))&^logMask != 0 {
		return 0
	}
	return 1 << (e & logMask)
}

// record notes a call's time. past is what recall gave for it. A short call at
// an unknown site is noted only if noteBrief is set.
func (s Site) record(past, took time.Duration, noteBrief bool) {
	if took < WorthHelp {
		if past == 0 && !noteBrief {
			return
		}
		took = brief
	}
	if log := bits.Len64(uint64(took)) - 1; s != 0 && past != 1<<log {
		s.slot().Store(uint32(s)&^logMask | uint32(log))
	}
}
