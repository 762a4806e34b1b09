// Package recall lets a call start with what the last call from the same place in the program learned.
//
// A place is a task function's code, so all closures of one function literal are one place. It may
// serve unlike work, as in a wrapper. So each call also says whether the lesson before it misled, or
// would have, and after that the next calls start afresh: a few at first, and many if it goes on.
package recall

import (
	"reflect"
	"sync"
	"sync/atomic"
	"time"

	"github.com/stride-go/stride/internal/sizing"
	"github.com/stride-go/stride/internal/wake"
)

const (
	// fadesAfter is how long a place may go without a lesson before all is forgotten.
	fadesAfter = 3 * time.Minute
	// Each lesson that misleads multiplies the calls that start afresh by penaltyStep, up to mostPenalty.
	// So one slow call costs little, and a wrapper's rare fragile backend soon falls among the fresh starts.
	penaltyStep, mostPenalty = 4, 1024
	// pardon is the share of the penalty that is left after a call that agrees with the one before.
	// It outweighs penaltyStep as long as fewer than one lesson in forty-five misleads.
	pardon = 0.97
)

// sites has a *Site for each task function so far, so the size of the program bounds it. Reading it takes no lock.
var sites sync.Map

// A Site is what is known about one place in the program. The zero Site knows nothing.
type Site struct {
	global bool        // it is in sites, and so of no use to a synctest bubble
	taught atomic.Bool // a call has left a lesson. Until then, calls take no lock

	mu      sync.Mutex
	last    memo
	at      time.Time // of the last call that had something to say
	penalty float64   // how many calls started afresh after the last lesson that misled, fading
	afresh  int       // how many are still to
	misled  int32     // lessons that have, so far
}

// A memo is what one call leaves for the next.
type memo struct {
	*sizing.Lesson         // nil: start afresh
	latency, load  float32 // of its typical try, in seconds; 0 if unknown
}

// A verdict is what a call thinks of the lesson before it.
type verdict uint8

const (
	unused verdict = iota
	agreed
	misled // or would have: a fresh start is better
)

// For returns the Site of a task function.
func For(fn any) *Site {
	code := reflect.ValueOf(fn).Pointer()
	s, ok := sites.Load(code)
	if !ok {
		s, _ = sites.LoadOrStore(code, &Site{global: true})
	}
	return s.(*Site)
}

func (s *Site) hidden() bool { return s.global && wake.InBubble() }

// open returns what the last call left, and whether to start with it. count is for close.
func (s *Site) open() (last memo, trusted bool, count int32) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if time.Since(s.at) > fadesAfter {
		s.last, s.penalty, s.afresh = memo{}, 0, 0
	}
	trusted = s.afresh == 0
	s.afresh = max(0, s.afresh-1)
	return s.last, trusted, s.misled
}

// close keeps what a call has learned, and what it thinks of the lesson before it.
func (s *Site) close(next memo, v verdict, count int32) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if count != s.misled {
		return // Calls that ran side by side count as one, and do not bring back a lesson that has misled.
	}
	s.taught.Store(true)
	s.last, s.at = next, time.Now()
	switch v {
	case agreed:
		s.penalty *= pardon
		s.afresh = min(s.afresh, int(s.penalty))
	case misled:
		s.penalty = min(penaltyStep*max(s.penalty, 1), mostPenalty)
		s.afresh = int(s.penalty)
		s.misled++
	}
}
