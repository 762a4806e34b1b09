package crew_test

import (
	"context"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stride-go/stride/internal/crew"
	"github.com/stride-go/stride/internal/expect"
	"github.com/stride-go/stride/internal/gate"
)

// A job is a count of tasks of a second each. A worker leaves after every one.
type job struct {
	crew.Crew
	waiting, started, hired atomic.Int64
}

func start(g *gate.Gate) *job {
	j := &job{Crew: crew.Crew{Gate: g, Labels: context.Background()}}
	j.Start(j)
	return j
}

func (j *job) Ready() bool  { return j.Backlog() > 0 }
func (j *job) Backlog() int { return int(j.waiting.Load()) }

func (j *job) Hire() *crew.Worker {
	j.hired.Add(1)
	w := &worker{job: j}
	w.Loop = w
	return &w.Worker
}

func (j *job) add(n int64) {
	j.waiting.Add(n)
	j.Nudge()
	synctest.Wait()
}

func (j *job) take() bool {
	for {
		if n := j.waiting.Load(); n == 0 || j.waiting.CompareAndSwap(n, n-1) {
			return n > 0
		}
	}
}

// join returns how long the crew took to end.
func (j *job) join() time.Duration {
	begun := time.Now()
	j.Drop()
	<-j.Alive.Zero()
	return time.Since(begun)
}

type worker struct {
	crew.Worker
	job *job
}

func (w *worker) Serve() {
	if w.Single || w.job.take() {
		w.job.started.Add(1)
		w.job.Relay()
		time.Sleep(time.Second)
	}
	w.Leave(true, gate.Report{}, false)
}

// occupied returns a gate whose only place someone else holds.
func occupied() (*gate.Gate, *gate.Waiter) {
	g, other := gate.Fixed(1), new(gate.Waiter)
	other.Enter(context.Background(), g, new(gate.User))
	return g, other
}

func TestOneNudgeFillsEveryPlace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		j := start(gate.Fixed(4))
		j.waiting.Store(12)
		j.Launch()
		expect.Equal(t, "took", j.join(), 3*time.Second)
		expect.Equal(t, "started", j.started.Load(), 12)
		expect.Equal(t, "TryHold after the end", j.TryHold(), false)
	})
}

func TestLateNudgeLeavesNoWorkerInLine(t *testing.T) {
	for _, seats := range []int{0, 1} {
		synctest.Test(t, func(t *testing.T) {
			g, other := occupied()
			j := start(g)
			if seats > 0 {
				j.Share(&gate.Cap{Seats: seats}, 0)
			}
			j.Nudge()
			j.Drop()
			expect.Equal(t, "ended", j.Ended(), true)
			other.Release(gate.Success)
			expect.Equal(t, "places held", g.Stats(nil).Running, 0)
		})
	}
}

func TestHaltCallsOffTheComingWorkerAndAnyLaterOne(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, _ := occupied()
		j := start(g)
		j.add(3)
		expect.Equal(t, "waiting", g.Stats(nil).Waiting, 3)
		j.Halt()
		j.add(1)
		j.join()
		expect.Equal(t, "waiting after Halt", g.Stats(nil).Waiting, 0)
	})
}

func TestParkedWorkerIsReusedUntilItHasLingered(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		j, rested := start(gate.Fixed(1)), make(chan time.Time)
		j.Parks, j.Linger, j.Rested = true, time.Minute, func() { rested <- time.Now() }
		begun := time.Now()
		j.add(1)
		time.Sleep(10 * time.Second)
		j.add(1)
		expect.Equal(t, "rested after", (<-rested).Sub(begun), 11*time.Second+time.Minute)
		expect.Equal(t, "hired", j.hired.Load(), 1)
		j.join()
	})
}

func TestCrewWithItsOwnSeatIsSlowedButNotStopped(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		shared, first, second := &gate.Cap{Seats: 2}, start(gate.Fixed(8)), start(gate.Fixed(8))
		first.Share(shared, 1)
		second.Share(shared, 1)
		first.add(3)
		second.add(4)
		expect.Equal(t, "started", [2]int64{first.started.Load(), second.started.Load()}, [2]int64{3, 1})
		expect.Equal(t, "the second took", second.join(), 2*time.Second)
		first.join()
	})
}

func TestSentWorkerBorrowsAPlaceAndGetsTheComingWorkersSeat(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, other := occupied()
		j := start(g)
		j.Share(&gate.Cap{Seats: 1}, 0)
		j.add(1)
		j.Hold()
		j.Send(j.Hire(), other.Lease(), gate.Lease{})
		time.Sleep(time.Minute)
		expect.Equal(t, "started in the lent place", j.started.Load(), 1)
		other.Release(gate.Success)
		j.join()
		expect.Equal(t, "started in all", j.started.Load(), 2)
	})
}

func TestRecallUndoesSend(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, _ := occupied()
		j := start(g)
		w := j.Hire()
		j.Hold()
		j.Send(w, gate.Lease{}, gate.Lease{})
		j.Recall(w)
		j.join()
		expect.Equal(t, "started", j.started.Load(), 0)
	})
}
