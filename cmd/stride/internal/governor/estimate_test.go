package governor

import (
	"strings"
	"testing"
	"time"

	"github.com/stride-go/stride/cmd/stride/internal/machine"
)

const mib, gib = 1 << 20, 1 << 30

// A load is jobs of one kind, on a machine.
type load struct {
	cores    int
	memory   uint64
	computes float64 // of a job's time, when it does not have to queue
	holds    uint64
	takes    time.Duration
}

// follow runs as many jobs as e allows for the given time, and returns the most.
func (l load) follow(e *estimate, d time.Duration) (most int) {
	const step = 10 * time.Millisecond
	for end := e.at + d; e.at < end; {
		n := e.ceiling
		most = max(most, n)
		// The jobs that wait are as many as the processors can keep supplied.
		waiting := int(min(float64(n), float64(l.cores)/l.computes) * (1 - l.computes))
		held := min(uint64(n)*l.holds, l.memory)
		e.see(e.at+step, machine.Sight{Jobs: n, Waiting: waiting, Runnable: n - waiting, Held: held, Largest: l.holds, Free: l.memory - held})
		for i := 0; e.at%l.takes == 0 && i < n; i++ {
			e.end(l.takes)
		}
	}
	return most
}

func (l load) begin(lo, hi int) *estimate {
	e := &estimate{cores: l.cores, lo: lo, hi: hi}
	e.see(0, machine.Sight{Free: l.memory})
	return e
}

func TestCeilingFitsTheJobsFromTheFirstOn(t *testing.T) {
	for name, c := range map[string]struct {
		load
		lo, hi, least, most int
		reason              string
	}{
		"compute on 1":       {load{1, 64 * gib, 1, mib, time.Second}, 1, 256, 1, 4, "compute 100%"},
		"compute on 2":       {load{2, 64 * gib, 1, mib, time.Second}, 1, 256, 2, 6, "compute 100%"},
		"compute on 64":      {load{64, 256 * gib, 1, mib, time.Second}, 1, 256, 64, 80, "compute 100%"},
		"compute a quarter":  {load{4, 64 * gib, 0.25, mib, time.Second}, 1, 256, 16, 32, "compute 25%"},
		"wait":               {load{2, 64 * gib, 0, mib, time.Second}, 1, 256, 256, 256, ""},
		"wait long, in 1 GB": {load{2, gib, 0, mib, time.Hour}, 1, 256, 256, 256, ""},
		"wait, and are big":  {load{2, 8 * gib, 0, gib, time.Second}, 1, 256, 4, 7, "1024 MiB each"},
		"compilers in 8 GB":  {load{64, 8 * gib, 1, 500 * mib, time.Second}, 1, 256, 10, 15, "500 MiB each"},
		"too big for two":    {load{8, 600 * mib, 1, 550 * mib, time.Second}, 1, 256, 1, 1, "550 MiB each"},
		"a lower bound":      {load{2, gib, 1, gib, time.Second}, 9, 256, 9, 9, ""},
		"an upper bound":     {load{8, 64 * gib, 0, mib, time.Second}, 1, 3, 3, 3, ""},
	} {
		e := c.begin(c.lo, c.hi)
		most := c.follow(e, 10*time.Second)
		if most > c.most || e.ceiling < c.least || !strings.Contains(e.reason, c.reason) {
			t.Errorf("%s: at most %d and at last %d (%s); want %d to %d (%s)", name, most, e.ceiling, e.reason, c.least, c.most, c.reason)
		}
	}
}

func TestCeilingFollowsAChangeOfJobs(t *testing.T) {
	light := load{2, 8 * gib, 0, mib, 100 * time.Millisecond}
	computing, big := light, light
	computing.computes, big.holds = 1, gib
	e := light.begin(1, 256)
	for i, step := range []struct {
		load
		within time.Duration
		want   int
	}{
		{light, time.Second, 256}, {computing, 2 * time.Second, 4}, {light, 2 * time.Second, 256},
		{big, time.Millisecond, 6}, {light, 5 * time.Second, 256},
	} {
		step.follow(e, step.within)
		if e.ceiling != step.want {
			t.Errorf("step %d: ceiling %d (%s), want %d", i, e.ceiling, e.reason, step.want)
		}
	}
}
