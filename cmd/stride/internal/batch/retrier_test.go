package batch

import (
	"context"
	"errors"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stride-go/stride"
	"github.com/stride-go/stride/cmd/stride/internal/governor"
)

const busyStatus, workers = 22, 32

// simulate runs n jobs as a batch does, in virtual time. serve reports whether a try succeeds.
// One that does not is busy, unless serve sets another status.
func simulate(t *testing.T, o Options, n int, serve func(j *job) bool) (jobs []*job, lastSuccess, took time.Duration) {
	synctest.Test(t, func(t *testing.T) {
		o.OverloadedExit = busyStatus
		b, began := &batch{Options: o, governor: governor.New(stride.Bounds{Min: workers, Max: workers}, nil)}, time.Now()
		b.retrier = newRetrier(&b.Options)
		for i := range n {
			jobs = append(jobs, &job{index: i})
		}
		source := func(ctx context.Context, yield func(*job) bool) (err error) {
			for _, j := range jobs {
				if err = b.admit(ctx); err != nil || !yield(j) {
					break
				}
			}
			return err
		}
		opts := append(b.retrier.options(), stride.KeepGoing(), stride.Unordered(), stride.Buffer(ahead), stride.MaxWorkers(workers))
		for _, err := range stride.Stream(t.Context(), source, func(ctx context.Context, j *job) (*job, error) {
			j.tries++
			room, err := b.governor.Begin(ctx, j.tries == 1)
			if err != nil {
				return j, err
			}
			defer room.End()
			if j.exit, j.err = new(busyStatus), nil; !serve(j) {
				j.err = errors.New("failed")
			}
			return j, b.retrier.judge(j)
		}, opts...) {
			if took = time.Since(began); err == nil {
				lastSuccess = took
			}
		}
	})
	return jobs, lastSuccess, took
}

func failures(jobs []*job) (n int) {
	for _, j := range jobs {
		if j.err != nil {
			n++
		}
	}
	return n
}

func TestInAnOutageEachItemKeepsItsSchedule(t *testing.T) {
	for _, served := range []int{0, 50} {
		jobs, _, took := simulate(t, Options{}, served+40, func(j *job) bool {
			time.Sleep(time.Millisecond)
			return j.index < served
		})
		for _, j := range jobs[served:] {
			if j.tries != 1+busyRetries {
				t.Errorf("after %d successes, item %d had %d tries", served, j.index, j.tries)
			}
		}
		if took > 6*time.Second {
			t.Errorf("after %d successes, it took %v", served, took)
		}
	}
}

// Once the good items are done, nothing but the bad ones is left to try, as in an outage.
func TestBadItemsAtTheEndKeepTheirSchedule(t *testing.T) {
	for seed := range uint64(300) {
		r := rand.New(rand.NewPCG(seed, 0))
		n := 2 + r.IntN(1<<r.IntN(7))
		order, bad := r.Perm(n), 1+r.IntN(min(n-1, 5))
		jobs, _, took := simulate(t, Options{}, n, func(j *job) bool {
			time.Sleep(time.Duration(1+(order[j.index]*7+int(seed))%11) * time.Millisecond)
			return order[j.index] >= bad
		})
		if failures(jobs) != bad || took > 5*time.Second { // The pauses come to 3.8 s at most.
			t.Errorf("seed %d: %d of %d items are bad; %d failed, in %v", seed, bad, n, failures(jobs), took)
		}
	}
}

func TestItemsThatAreAlwaysBusyDoNotSlowTheRest(t *testing.T) {
	for _, service := range []time.Duration{50 * time.Millisecond, 2 * time.Second} {
		run := func(every int) time.Duration {
			_, last, _ := simulate(t, Options{}, 2000, func(j *job) bool {
				if j.index%every == every-1 {
					time.Sleep(5 * time.Millisecond)
					return false
				}
				time.Sleep(service + time.Duration(j.index%7)*service/20)
				return true
			})
			return last
		}
		clean := run(1e6)
		for _, every := range []int{500, 20} {
			if got := run(every); got > 2*clean {
				t.Errorf("with one in %d the rest took %v, and with none %v", every, got, clean)
			}
		}
	}
}

// The pauses are random, and about one run in thousands loses an item, so most runs must be good.
func TestBusyMeansFewerAtOnce(t *testing.T) {
	for _, service := range []time.Duration{20 * time.Millisecond, time.Second} {
		good := 0
		for range 5 {
			var running, refused atomic.Int32
			jobs, _, _ := simulate(t, Options{}, 200, func(*job) bool {
				if running.Add(1) > 4 {
					running.Add(-1)
					refused.Add(1)
					time.Sleep(2 * time.Millisecond)
					return false
				}
				time.Sleep(service)
				running.Add(-1)
				return true
			})
			if failures(jobs) == 0 && refused.Load() < 400 {
				good++
			}
		}
		if good < 3 {
			t.Errorf("with jobs of %v, only %d runs of 5 had no failure and few refusals", service, good)
		}
	}
}

func TestALastTryGetsTheRoomThatItWaitedFor(t *testing.T) {
	lost := 0
	for range 400 {
		var running atomic.Int32
		jobs, _, _ := simulate(t, Options{}, 40, func(*job) bool {
			if running.Add(1) > 4 {
				running.Add(-1)
				time.Sleep(2 * time.Millisecond)
				return false
			}
			defer running.Add(-1)
			time.Sleep(7 * time.Second)
			return true
		})
		lost += failures(jobs)
	}
	if lost > 1 {
		t.Errorf("%d items were lost", lost)
	}
}

// A quota takes burst tries at once, and earns that many back in each period, a step at a time.
type quota struct {
	period, step time.Duration
	burst        int

	mu    sync.Mutex
	spent time.Time // until when
}

func (q *quota) takes(*job) bool {
	time.Sleep(5 * time.Millisecond)
	q.mu.Lock()
	defer q.mu.Unlock()
	now := time.Now().Truncate(q.step)
	owed := max(q.spent.Sub(now), 0) + q.period/time.Duration(q.burst)
	if owed <= q.period {
		q.spent = now.Add(owed)
	}
	return owed <= q.period
}

func TestAQuotaCostsNoItem(t *testing.T) {
	const ms = time.Millisecond
	for name, q := range map[string]*quota{
		"ten a second":                {period: 400 * ms, burst: 4},
		"ten a second, with no burst": {period: 100 * ms, burst: 1},
		"one a second":                {period: 6 * time.Second, burst: 6},
		"twenty in each second":       {period: time.Second, step: time.Second, burst: 20},
	} {
		lost := 0
		for range 50 {
			q.spent = time.Time{}
			jobs, _, _ := simulate(t, Options{}, 100, q.takes)
			lost += failures(jobs)
		}
		if lost > 2 { // The pauses are random, and an item has only nine tries.
			t.Errorf("%s: %d items of 5,000 were lost", name, lost)
		}
	}
}

// down serves nothing for so long, from a second into the simulation.
func down(d time.Duration) func(*job) bool {
	from := time.Date(2000, 1, 1, 0, 0, 1, 0, time.UTC)
	return func(*job) bool {
		if since := time.Since(from); since >= 0 && since < d {
			time.Sleep(time.Millisecond)
			return false
		}
		time.Sleep(50 * time.Millisecond)
		return true
	}
}

func TestAnOutageDoesNotRunThroughTheList(t *testing.T) {
	for outage, most := range map[time.Duration]int{2 * time.Second: 0, 8 * time.Second: 200} {
		jobs, _, took := simulate(t, Options{}, 3000, down(outage))
		if lost := failures(jobs); lost > most || took > outage+10*time.Second {
			t.Errorf("an outage of %v cost %d items, and the run took %v", outage, lost, took)
		}
	}
}

func TestAJobThatFailedBeforeItWasBusyHoldsOthersBackToo(t *testing.T) {
	_, _, took := simulate(t, Options{Retries: 1}, 500, func(j *job) bool {
		if time.Sleep(time.Millisecond); j.tries == 1 {
			*j.exit = 1
		}
		return false
	})
	if took < 15*time.Second {
		t.Errorf("500 items failed in %v", took)
	}
}

func TestOtherFailuresKeepTheirSchedule(t *testing.T) {
	jobs, _, took := simulate(t, Options{Retries: 5}, 1, func(j *job) bool {
		*j.exit = 1
		return false
	})
	if jobs[0].tries != 6 || took > 465*time.Millisecond { // The most that five pauses come to.
		t.Errorf("%d tries took %v", jobs[0].tries, took)
	}
}

func TestPatienceOutlastsAnOutage(t *testing.T) {
	jobs, _, took := simulate(t, Options{Patience: time.Minute}, 1000, down(30*time.Second))
	if failures(jobs) > 0 || took < 30*time.Second {
		t.Errorf("%d failed in %v", failures(jobs), took)
	}
}

func TestThePacerSavesNothingUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := pacer{gap: time.Second}
		for range 2 {
			began := time.Now()
			for range 4 {
				_ = p.Wait(t.Context())
			}
			if took := time.Since(began); took != 3*time.Second {
				t.Errorf("four starts took %v", took)
			}
			time.Sleep(time.Hour)
		}
	})
}

func TestProgressGivesTheTimeLeft(t *testing.T) {
	l := ledger{succeeded: 24, failed: 1, itemsDone: 25}
	l.total.Store(100)
	const want = "25 of 100 done (1 failed), 2.5/s, 30s left, limit 4: why"
	if got := l.progress(stride.Stats{Throughput: 2.5, Limit: 4, Reason: "why"}, 10*time.Second); got != want {
		t.Errorf("got %q", got)
	}
}
