package sizing

import (
	"maps"
	"math"
	"regexp"
	"slices"
	"testing"
	"time"
)

const ms = time.Millisecond

func fixedWorld(capacity int, mean time.Duration, shape string) *world {
	w := newWorld(1)
	w.capacity, w.mean, w.shape, w.jitter = capacity, mean, shape, 0.02
	w.fit()
	return w
}

// lastUser runs s, and returns its first user as it is at the end.
func lastUser(s stream) (u *user) {
	simulate(s.scenario, 1, simCeiling, func(sim *simulation) { u = sim.users[0] })
	return u
}

func TestLimitStaysWithinMovingBounds(t *testing.T) {
	long(t)
	for _, name := range slices.Sorted(maps.Keys(streamKinds)) {
		w := worldOf(name, 0)
		s := streamKinds[name](w)
		s.length /= 4
		lo, hi := 1, simCeiling
		simulate(s.scenario, lo, hi, func(sim *simulation) {
			u := sim.users[0]
			if u.Limit() < lo || u.Limit() > hi || u.latency.running < 0 || u.latency.running > u.running {
				t.Fatalf("%s: the limit is %d within %d..%d, with %d timed of %d running", name, u.Limit(), lo, hi, u.latency.running, u.running)
			}
			if w.IntN(300) == 0 {
				lo = 1 + w.IntN(20)
				hi = lo + w.IntN(2)*w.IntN(200)
				u.SetBounds(lo, hi)
			}
		})
	}
}

func TestCapacityAboveAnEarlierCeilingIsFound(t *testing.T) {
	w := fixedWorld(60, 10*ms, "constant")
	s := w.plain(60, w.slots(60, steady))
	s.warmUp = s.length / 2
	got := simulate(s.scenario, 1, 8, func(sim *simulation) {
		if sim.now > s.length/4 {
			sim.users[0].SetBounds(1, 1000)
		}
	})
	if got.inFlight < 54 || got.inFlight > 122 {
		t.Errorf("%.0f were in flight, where 60 are enough", got.inFlight)
	}
}

func TestStalledLimitGrowsEverMoreSlowly(t *testing.T) {
	for length, steps := range map[time.Duration]int{3 * time.Second: 2, 63 * time.Second: 10, 383 * time.Second: 20} {
		w := fixedWorld(1, time.Hour, "constant")
		s := w.plain(simCeiling, w.unbounded)
		if s.length = length; lastUser(s).Limit() != Wave+steps {
			t.Errorf("after %v the limit is %d, want %d", length, lastUser(s).Limit(), Wave+steps)
		}
	}
}

func TestDurationsOfZeroAreHarmless(t *testing.T) {
	var r Rule
	r.Init(1, simCeiling, simProcs)
	r.Blocked(0)
	for i := range 20_000 {
		now := time.Duration(i/100) * ms
		r.Finish(now, r.Start(now, r.Limit()), Result{Outcome: Success, Tries: 1, InFlight: r.Limit(), Pressed: true})
	}
	if r.Limit() < Wave || math.IsNaN(float64(r.latency.belief[0].weight)) {
		t.Errorf("the limit is %d: %s", r.Limit(), r.Reason())
	}
}

func TestAnOutageLeavesNoToleranceOfFailures(t *testing.T) {
	for away := 100 * ms; away < 200*ms; away += 17 * ms {
		w := fixedWorld(20, 10*ms, "constant")
		each, whole, reduced := w.length, w.slots(20, steady), w.refusing(5, Failure)
		s := w.plain(5, func(now time.Duration, load int) (time.Duration, Outcome) {
			switch {
			case now >= each && now < each+away:
				return w.mean / 5, Failure
			case now < 3*each:
				return whole(now, load)
			}
			return reduced(now, load)
		})
		s.warmUp, s.length = 3*each, 5*each
		if got := s.play(); got.speed < 0.9 || got.errors > 0.03 {
			t.Errorf("at a limit that came long after an outage of %v: %+v", away, got)
		}
	}
}

func TestInsistingAddsAPlaceUnlessMoreWasSeenNotToHelp(t *testing.T) {
	for capacity, grows := range map[int]bool{4: false, simCeiling: true} {
		w := fixedWorld(capacity, 10*ms, "constant")
		s := w.plain(capacity, w.slots(capacity, steady))
		if grows {
			s.length = 25 * ms // It is still climbing.
		}
		u := lastUser(s)
		before := u.Limit()
		for range 20 {
			u.Insist(s.length)
		}
		if u.Limit() == before+20 != grows {
			t.Errorf("with a capacity of %d the limit went from %d to %d", capacity, before, u.Limit())
		}
	}
}

func TestQuickTriesTimedTogetherAreNoBaselineForAQueue(t *testing.T) {
	var r Rule
	r.Init(1, simCeiling, simProcs)
	first := r.Start(0, 1)
	r.Blocked(ms)
	r.Finish(10*ms, first, Result{Outcome: Success, Tries: 100, InFlight: 1, Pressed: true}) // lookups, and then a download
	for now := 10 * ms; now < 100*ms; now += 10 * ms {
		tickets := make([]Ticket, r.Limit())
		for i := range tickets {
			tickets[i] = r.Start(now, len(tickets))
		}
		for i, ticket := range tickets {
			r.Finish(now+10*ms, ticket, Result{Outcome: Success, Tries: 1, InFlight: len(tickets) - i, Pressed: true})
		}
	}
	if least := math.Exp(r.latency.neighbours.least); least < 0.009 {
		t.Errorf("the latency without a queue is taken to be %.4f s", least)
	}
}
