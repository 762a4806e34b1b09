package sizing

import (
	"math"
	"math/rand/v2"
	"regexp"
	"testing"
	"time"
)

// These tests drive a Rule alone. Whole jobs run through the engine, in internal/tests/simulation.

const (
	ms         = time.Millisecond
	simProcs   = 2
	simCeiling = 256
)

// A driver runs rounds of tries that fill the limit, while more items wait.
type driver struct {
	Rule
	now time.Duration
}

func waiting() *driver {
	d := new(driver)
	d.Init(1, simCeiling, simProcs)
	d.Blocked(0)
	return d
}

// A slowdown is the latency of n tries at once, in units of 10 ms.
type slowdown func(n float64) float64

func roomy(float64) float64          { return 1 }
func link(fills float64) slowdown    { return func(n float64) float64 { return max(1, n/fills) } }
func thrashes(peak float64) slowdown { return func(n float64) float64 { return 1 + n*n/(peak*peak) } }

func (d *driver) run(rounds int, s slowdown) *driver {
	for range rounds {
		tickets := make([]Ticket, d.Limit())
		for i := range tickets {
			tickets[i] = d.Start(d.now, len(tickets))
		}
		d.now += time.Duration(s(float64(len(tickets))) * float64(10*ms))
		for _, t := range tickets {
			d.Finish(d.now, t, Result{Outcome: Success, Tries: 1, InFlight: len(tickets), Pressed: true})
		}
	}
	return d
}

func TestLimitStaysWithinMovingBounds(t *testing.T) {
	for seed := range uint64(10) {
		dice, d := rand.New(rand.NewPCG(seed, 0)), waiting()
		for range 30 {
			lo := 1 + dice.IntN(20)
			hi := lo + dice.IntN(2)*dice.IntN(200)
			d.SetBounds(lo, hi)
			d.run(1+dice.IntN(3), []slowdown{roomy, link(8), thrashes(40)}[dice.IntN(3)])
			if d.Limit() < lo || d.Limit() > hi || d.latency.running != 0 {
				t.Fatalf("seed %d: the limit is %d within %d..%d, and %d tries are timed", seed, d.Limit(), lo, hi, d.latency.running)
			}
		}
	}
}

func TestCapacityAboveAnEarlierCeilingIsFound(t *testing.T) {
	d := waiting()
	d.SetBounds(1, 8)
	d.run(50, link(60)).SetBounds(1, 1000)
	if got := d.run(50, link(60)).Limit(); got < 54 || got > 122 {
		t.Errorf("the limit is %d, where 60 are enough", got)
	}
}

func TestOnlyEvidenceTakesTheLimitPastTheCeiling(t *testing.T) {
	d := waiting()
	d.Reach = 2000
	for range 1000 {
		d.Insist(0)
		d.now += time.Hour
		d.Stalled(d.now, 1)
	}
	if d.Limit() != simCeiling {
		t.Errorf("while nothing finished, the limit went to %d", d.Limit())
	}
	if got := d.run(100, roomy).Limit(); got < d.Reach/2 || got > d.Reach {
		t.Errorf("with room for any number, the limit went to %d, want about %d", got, d.Reach)
	}
}

func TestReasonSaysWhatWasLearned(t *testing.T) {
	stalled := waiting()
	stalled.Stalled(time.Minute, 1)
	resumed := new(driver)
	resumed.Init(1, simCeiling, simProcs)
	resumed.Resume(&Lesson{max: simCeiling, Limit: 100}, 100)
	for want, d := range map[string]*driver{
		"at the ceiling of 256":               waiting().run(30, roomy),
		"serves about 1[2-9] at once":         waiting().run(100, link(16)),
		"does best with about 1[0-9] at once": waiting().run(100, thrashes(16)),
		"nothing has finished":                stalled,
		"where the last call":                 resumed,
	} {
		if got := d.Reason(); !regexp.MustCompile(want).MatchString(got) {
			t.Errorf("the reason is %q, want %q in it", got, want)
		}
	}
}

func TestStalledLimitSoonAdmitsAFewButNotMany(t *testing.T) {
	after := func(length time.Duration, items int) int {
		d := waiting()
		for at, ok := d.StallsAt(); ok && at < length && d.Limit() < items; at, ok = d.StallsAt() {
			d.Stalled(at, items-d.Limit())
		}
		return d.Limit()
	}
	if got := after(time.Hour, 100); got != 100 {
		t.Errorf("after an hour, %d of 100 tries that wait for each other have started", got)
	}
	if got := after(6*time.Hour, 1000); got <= Wave || got > 2*Wave {
		t.Errorf("after six hours, %d of 1000 long tries have started", got)
	}
	if got := after(1000*time.Hour, 1000); got != simCeiling {
		t.Errorf("growth has ended at %d", got)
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
	if r.Limit() < Wave/2 || math.IsNaN(float64(r.latency.belief[0].weight)) {
		t.Errorf("the limit is %d: %s", r.Limit(), r.Reason())
	}
}

func TestInsistingAddsAPlaceUnlessMoreWasSeenNotToHelp(t *testing.T) {
	for name, tt := range map[string]struct {
		*driver
		grows bool
	}{
		"nothing is known": {waiting(), true},
		"a link is full":   {waiting().run(100, link(4)), false},
	} {
		before := tt.Limit()
		for range 20 {
			tt.Insist(tt.now)
		}
		if tt.Limit() == before+20 != tt.grows {
			t.Errorf("%s: the limit went from %d to %d", name, before, tt.Limit())
		}
	}
}

func TestLimitClimbsAfterLatencyHasSleptWithTriesInFlight(t *testing.T) {
	d := waiting().run(3, roomy)
	late := d.Start(d.now, 1)
	d.latency.sleep()
	d.wake(Wave)
	d.Finish(d.now+ms, late, Result{Outcome: Success, Tries: 1, InFlight: 1})
	if got := d.run(20, roomy).Limit(); got != simCeiling {
		t.Errorf("the limit is %d", got)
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

func TestLimitDoesNotClimbWhileEveryTryTimesOut(t *testing.T) {
	d := waiting()
	for range 5 {
		tickets := make([]Ticket, Wave)
		for i := range tickets {
			tickets[i] = d.Start(d.now, Wave)
		}
		d.now += 30 * time.Second
		for _, ticket := range tickets {
			d.Finish(d.now, ticket, Result{Outcome: Refusal, Tries: 1, InFlight: Wave, Pressed: true})
		}
	}
	if d.latency.bound() > Wave {
		t.Errorf("latency allows %d", d.latency.bound())
	}
}
