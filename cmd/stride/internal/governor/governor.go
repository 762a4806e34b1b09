// Package governor keeps the number of child processes within what the machine's
// processors and memory can carry.
//
// To a limiter every child process looks like a task that waits. The governor
// watches the processes themselves, and holds items back before they reach the
// limiter. It does not move the limiter's bounds, since each move would make the
// limiter begin its measurements again.
package governor

import (
	"context"
	"maps"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/stride-go/stride"
	"github.com/stride-go/stride/cmd/stride/internal/machine"
)

const (
	// The time between looks is a tenth of the run so far, within these bounds.
	soonestLook, latestLook = 5 * time.Millisecond, 50 * time.Millisecond
	// While jobs end sooner than soonestLook it is the whole run so far, up to briefLook.
	// Those cannot grow large, and looks would be a good part of what they cost.
	briefLook = 200 * time.Millisecond
	// thrift is the least time between looks, in what a look takes at best.
	thrift = 30

	// After the system has refused a process, crowdedShare of the jobs that ran then may run, which
	// leaves room for their own children. That lasts for crowdedTime, since others may have used up the limit.
	crowdedShare = 0.75
	crowdedTime  = time.Minute
)

// A Governor admits jobs up to a ceiling that it keeps moving. It is safe for concurrent use.
type Governor struct {
	look  func(pids []int) (machine.Sight, error)
	began time.Time

	mu       sync.Mutex // guards the rest
	changed  sync.Cond
	tries    int  // that have begun and not ended
	queued   bool // a job was admitted and has not begun
	running  map[int]bool
	estimate estimate

	crowdedAt time.Time // when the system last refused a process
	allowed   int       // tries at once, for crowdedTime from then
}

// New returns a governor whose ceiling stays within b, which must have a Max, and already
// fits the free memory. look is [machine.Probe.Look].
func New(b stride.Bounds, look func(pids []int) (machine.Sight, error)) *Governor {
	lo := max(b.Min, 1)
	e := estimate{cores: runtime.GOMAXPROCS(0), lo: lo, hi: b.Max}
	e.ceiling = min(max(e.cores, e.lo), e.hi)
	g := &Governor{look: look, began: time.Now(), running: map[int]bool{}, estimate: e}
	g.changed.L = &g.mu
	if !g.fixed() {
		g.adjust()
	}
	return g
}

func (g *Governor) fixed() bool { return g.estimate.lo == g.estimate.hi }

// await returns when ready is true or ctx is done. The lock is held, except while it waits.
func (g *Governor) await(ctx context.Context, ready func() bool) error {
	if !ready() {
		defer context.AfterFunc(ctx, func() { g.change(func() {}) })()
		for ctx.Err() == nil && !ready() {
			g.changed.Wait()
		}
	}
	return context.Cause(ctx)
}

// change calls edit under the lock, and wakes those that wait.
func (g *Governor) change(edit func()) {
	g.mu.Lock()
	defer g.mu.Unlock()
	edit()
	g.changed.Broadcast()
}

// roomy reports whether another try may begin. At the upper bound the limiter
// alone decides, and needs to see an item wait.
func (g *Governor) roomy() bool {
	e := &g.estimate
	return (g.tries < e.ceiling || e.ceiling == e.hi) && !g.crowded()
}

func (g *Governor) crowded() bool {
	return g.allowed > 0 && g.tries >= g.allowed && time.Since(g.crowdedAt) < crowdedTime
}

// Admit lets a job go to the limiter. It waits for room under the ceiling, and until
// the job before has begun, so that a ceiling that falls takes effect at once.
func (g *Governor) Admit(ctx context.Context) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	err := g.await(ctx, func() bool { return !g.queued && g.roomy() })
	g.queued = g.queued || err == nil
	return err
}

// A Try is a job while it runs. Between its tries a job takes no room.
type Try struct {
	g     *Governor
	pid   int
	began time.Time
}

// Begin waits for room under the ceiling. admitted says that this is the first try after Admit.
func (g *Governor) Begin(ctx context.Context, admitted bool) (*Try, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if err := g.await(ctx, g.roomy); err != nil {
		return nil, err
	}
	g.tries++
	if admitted {
		g.queued = false
		if g.roomy() {
			g.changed.Broadcast()
		}
	}
	return &Try{g: g, began: time.Now()}, nil
}

// Watch names the process of the try.
func (t *Try) Watch(pid int) {
	t.g.mu.Lock()
	defer t.g.mu.Unlock()
	t.pid, t.g.running[pid] = pid, true
}

// Refused says that the system would not start the try's process. It reports whether
// another job is running, whose end will make room.
func (t *Try) Refused() bool {
	g := t.g
	g.mu.Lock()
	defer g.mu.Unlock()
	g.crowdedAt, g.allowed = time.Now(), max(1, int(crowdedShare*float64(len(g.running))))
	return len(g.running) > 0
}

// End gives the room back.
func (t *Try) End() {
	t.g.change(func() {
		delete(t.g.running, t.pid)
		t.g.estimate.end(time.Since(t.began))
		t.g.tries--
	})
}

// Run moves the ceiling until ctx is done.
func (g *Governor) Run(ctx context.Context) {
	for pause, cost := soonestLook, time.Hour; !g.fixed(); {
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
		began := time.Now()
		pause = min(max(time.Since(g.began)/10, soonestLook), latestLook)
		if lasts := g.adjust(); lasts > 0 && lasts < soonestLook.Seconds() {
			pause = min(time.Since(g.began), briefLook)
		}
		// A look that had to wait for a processor must not put off the next.
		cost = min(2*cost+time.Microsecond, time.Since(began))
		pause = max(pause, thrift*cost)
	}
}

// adjust returns the seconds that a job took lately.
func (g *Governor) adjust() (lasts float64) {
	g.mu.Lock()
	pids := slices.Collect(maps.Keys(g.running))
	g.mu.Unlock()
	sight, err := g.look(pids)
	g.change(func() {
		lasts = g.estimate.lasts
		if err != nil {
			g.estimate.reason = "cannot watch the jobs: " + err.Error()
			return
		}
		g.estimate.see(time.Since(g.began), sight)
	})
	return lasts
}

// Explain puts the ceiling and its reason in s, if that is what limits the jobs.
func (g *Governor) Explain(s stride.Stats) stride.Stats {
	g.mu.Lock()
	defer g.mu.Unlock()
	switch e := &g.estimate; {
	case g.crowded():
		s.Limit, s.Reason = g.allowed, "the system allows no more processes"
	case e.ceiling <= s.Limit && e.ceiling < e.hi:
		s.Limit, s.Reason = e.ceiling, e.reason
	}
	return s
}
