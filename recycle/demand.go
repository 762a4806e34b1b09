package recycle

import (
	"cmp"
	"time"
)

const (
	// maxRoom is the largest cache. Moving half of it at a time makes the
	// depot's lock cost about a nanosecond an object.
	maxRoom = 128

	// The depot is busy when busyVisits calls of Put reach it within busyWindow.
	// At that rate, 4 µs apart, its lock and clock take about 2% of a processor.
	// The count is large so that one short burst does not reach it.
	busyVisits = 512
	busyWindow = 2 * time.Millisecond
)

// demand decides how large the processors' caches are. An object in a cache is
// out of the other processors' reach, so caches cost memory, and most of all
// where they save least: large objects take long to use, and so come back
// seldom. A pool therefore starts without caches, and doubles them for as long
// as its depot is busy.
type demand struct {
	room    int           // the size that a cache should have
	ceiling int           // on room; 0 means maxRoom
	visits  int           // since start
	start   time.Duration // of the current window
}

// visit records that a Put reached the depot.
func (d *demand) visit(now time.Duration) {
	if d.visits == 0 {
		d.start = now
	}
	d.visits++
	if d.visits < busyVisits {
		return
	}
	d.visits = 0
	if (now - d.start).Abs() < busyWindow {
		d.room = min(max(2*d.room, 1), cmp.Or(d.ceiling, maxRoom))
	}
}
