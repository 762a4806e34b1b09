// Package share shares the items of a loop among the caller and as many helpers
// as its measured time is worth. Every function of package par is built on it.
// DESIGN.md gives the scheme, and argues why it loses no item and no wake-up.
package share

import "sync/atomic"

// A Task is the work on one run: a stretch of consecutive items, handed to it
// in order by one goroutine.
type Task interface {
	// Run does items [lo, hi) and returns hi, or Finished if no later item is
	// needed. Once yield is set it may stop after any item, and return the next.
	// The tightest loops look after every second item, which pays for the look.
	Run(lo, hi int, yield *atomic.Bool) int
	// Fork returns the task for a run that starts at lo. Unless the job is
	// frontFirst, that run directly follows this one. Calls of Fork on one task
	// are serial, but may overlap Run.
	Fork(lo int) Task
}

// Finished is what a Task returns to end its run early.
const Finished = -1

// never is the yield of a task that runs alone.
var never atomic.Bool

// A Style says how a job's items are shared out.
type Style uint8

const (
	Balanced   Style = iota // by measured time
	Heavy                   // known to be worth helpers from the start
	FewChunks               // a chunk may be costly, so work known to be short is not cut finely
	frontFirst              // helpers stay near the front, because the end may not be needed
)

// Run runs t over [0, n) and returns when every run has ended. The site
// identifies the work in the history; a Heavy job needs none.
func Run(n int, t Task, st Style, at Site) {
	if n <= 0 {
		return
	}
	if n == 1 || oneProcessor() {
		defer WrapPanic()
		t.Run(0, n, &never)
		return
	}
	j, start := newJob(n, t, st)
	past := at.recall()
	if past > brief {
		j.longest = longestChunk(n, past, j.processors())
	} else if past == 0 && st == FewChunks {
		j.longest = 1
	}
	if (past > brief || st == Heavy) && j.hire() {
		j.shared, start = true, Now() // Waking a thread is not the work's time.
	} else {
		j.arm()
	}
	returned := false
	defer func() {
		if !returned {
			j.abort(recover(), false)
		}
		j.disarm()
		if j.shared || !returned {
			j.join()
		} else {
			j.recycle()
		}
		at.record(past, Now()-start, st == FewChunks)
	}()
	j.work(&j.lead, start)
	returned = true
}
