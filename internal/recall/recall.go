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
	// pardon is the share of the penalty that is left after a start that went well.
	// It outweighs penaltyStep as long as fewer than one start in thirty misleads.
	pardon = 0.95
)

// sites has a *Site for each task function so far, so the size of the program bounds it. Reading it takes no lock.
var sites sync.Map

// A Site is what is known about one place in the program. The zero Site knows nothing.
type Site struct {
	global bool        // it is in sites, and so of no use to a synctest bubble
	taught atomic.Bool // a call has left a lesson. Until then, calls take no lock

	mu      sync.Mutex
	lesson  *sizing.Lesson // nil: the tasks compute
	at      time.Time      // of the last call that had something to say
	penalty float64        // how many calls started afresh after the last lesson that misled, fading
	afresh  int            // how many are still to
	misled  int            // lessons that have, so far
}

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

// A Visit is one call's use of a Site. The zero Visit does nothing.
type Visit struct {
	Site   *Site
	misled int // the Site's, as the call began
}

// Begin starts r, which has had no try, with the lesson of the last call, if that is to be trusted.
func (v *Visit) Begin(r *sizing.Rule) {
	s := v.Site
	if s == nil || !s.taught.Load() || r.Fixed() || s.hidden() {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if time.Since(s.at) > fadesAfter {
		s.lesson, s.penalty, s.afresh = nil, 0, 0
	}
	v.misled = s.misled
	switch {
	case s.afresh > 0:
		s.afresh--
		r.Compare(s.lesson)
	case s.lesson != nil:
		r.Resume(s.lesson)
	}
}

// End keeps what r has learned, once its last try has ended.
func (v *Visit) End(r *sizing.Rule, now time.Duration) {
	s := v.Site
	if s == nil || !r.Learned() || s.hidden() {
		return
	}
	lesson, verdict := r.Conclude(now)
	s.mu.Lock()
	defer s.mu.Unlock()
	if v.misled != s.misled {
		return // Calls that ran side by side count as one, and do not bring back a lesson that has misled.
	}
	s.taught.Store(true)
	s.lesson, s.at = lesson, time.Now()
	switch verdict {
	case sizing.Helped:
		s.penalty *= pardon
	case sizing.Misled:
		s.penalty = min(penaltyStep*max(s.penalty, 1), mostPenalty)
		s.afresh = int(s.penalty)
		s.misled++
	}
}
