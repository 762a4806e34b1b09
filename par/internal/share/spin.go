package share

import (
	"sync/atomic"
	"time"
)

// spinTime is less than it takes to put a thread to sleep and wake it.
const spinTime = 20 * time.Microsecond

// spin keeps its thread awake until done reports true, but for at most spinTime.
func spin(done func() bool) {
	const mostTurns = 2000 // for a clock that is coarse or stands still
	for turn, start := 0, Now(); turn < mostTurns && !done() && Now()-start < spinTime; turn++ {
	}
}

// hires counts the helpers that hire has started.
var hires atomic.Uint32

// linger delays the end of a helper that has left its job. Parallel loops tend to
// follow each other, and the next one's helper then starts on this thread at once.
// seen is hires from before it left.
func linger(seen uint32) { spin(func() bool { return hires.Load() != seen }) }
