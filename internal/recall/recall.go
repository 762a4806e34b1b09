// Package recall lets a call start with what the last call from the same place in the program learned.
//
// A place is a task function's code, so all closures of one function literal are one place. It may
// serve unlike work, as in a wrapper. So each call also says whether the lesson before it misled, or
// would have, and after that the next calls start afresh: a few at first, and many if it goes on.
package recall

import (
	"reflect"
	"slices"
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
	// Calls that fit under the limit always meet the same load, and so cannot tell that fewer at once would be
	// quicker. So one in checkEvery, too few to show in a p99, starts with half, if it has fewestChecked items.
	checkEvery, fewestChecked = 256, 16
)

// earlyChecks are the calls that also do, since a place's first lessons rest on little.
var earlyChecks = []int{3, 16, 64}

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

	fitted    int // the highest load of the last call in which no item waited
	unchecked int // calls that could fit, since fewer were last found to do better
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

// open tells v what the last call left, and returns the limit to start with, or 0 to start afresh.
func (s *Site) open(v *Visit) (limit int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if time.Since(s.at) > fadesAfter {
		s.last, s.penalty, s.afresh, s.fitted, s.unchecked = memo{}, 0, 0, 0, 0
	}
	v.before, v.count = s.last, s.misled
	if s.afresh > 0 || s.last.Lesson == nil {
		s.afresh = max(0, s.afresh-1)
		return 0
	}
	if s.fitted < fewestChecked || s.last.Limit < s.fitted {
		return s.last.Limit
	}
	s.unchecked++
	if slices.Contains(earlyChecks, s.unchecked) || s.unchecked%checkEvery == 0 {
		return s.fitted / 2
	}
	return s.last.Limit
}

// close keeps what v's call has learned, and what it thinks of the lesson before it.
func (s *Site) close(v *Visit, next memo, verdict verdict) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if v.count != s.misled {
		return // Calls that ran side by side count as one, and do not bring back a lesson that has misled.
	}
	s.taught.Store(true)
	s.at = time.Now()
	if next.Lesson != v.before.Lesson { // Else a call beside it may have learned more.
		s.last = next
	}
	switch {
	case !v.pressed:
		s.fitted = int(v.peak)
	case next.Lesson != nil && 2*next.Limit < s.fitted:
		s.unchecked = 0
	}
	switch verdict {
	case agreed:
		s.penalty *= pardon
		s.afresh = min(s.afresh, int(s.penalty))
	case misled:
		s.penalty = min(penaltyStep*max(s.penalty, 1), mostPenalty)
		s.afresh = int(s.penalty)
		s.misled++
	}
}
