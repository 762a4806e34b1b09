package sizing

import (
	"testing"
	"time"
)

// refuseAbove shows r one wave of n tries, of which those beyond the capacity are refused at once.
func refuseAbove(r *refusals, now time.Duration, n, capacity int) {
	tickets := make([]Ticket, n)
	for i := range tickets {
		tickets[i] = Ticket{Start: now, load: int32(i + 1)}
		r.start(now, &tickets[i], 0)
	}
	for i := n; i > 0; i-- {
		if i > capacity {
			r.refuse(now+ms, tickets[i-1], Result{Outcome: Refusal, Tries: 1, InFlight: i}, 0)
		} else {
			r.succeeded(now+time.Second, tickets[i-1], Result{Outcome: Success, Tries: 1, InFlight: i})
		}
	}
}

func TestRefusalsLeaveAWallAtWhatWasTaken(t *testing.T) {
	r := newRefusals()
	if refuseAbove(&r, 0, Wave, 10); r.bound() != 10 || r.pace.gap != 0 {
		t.Errorf("the bound is %d, and the gap %v", r.bound(), r.pace.gap)
	}
}

func TestALoneRefusalSetsNoBound(t *testing.T) {
	r := newRefusals()
	if refuseAbove(&r, 0, Wave, Wave-1); r.bound() != unbounded || r.pace.gap != 0 {
		t.Errorf("the bound is %d, and the gap %v", r.bound(), r.pace.gap)
	}
}

func TestAWallFadesWhileNothingRuns(t *testing.T) {
	r := newRefusals()
	refuseAbove(&r, 0, Wave, 10)
	if r.start(time.Hour, new(Ticket), time.Second); r.bound() != unbounded {
		t.Errorf("an hour later the bound is %d", r.bound())
	}
}

func TestAPauseMustBeEarnedBackBeforeTheNextStep(t *testing.T) {
	var w wall
	w.hit(0, Ticket{load: 12}, Result{Outcome: Refusal, InFlight: 12, Pause: time.Second}, 10)
	w.hit(0, Ticket{load: 11}, Result{Outcome: Refusal, InFlight: 11, Pause: time.Second}, 10)
	now := time.Duration(0)
	for ; w.at == 10; now += 10 * ms {
		w.pass(now, Ticket{Start: now - 100*ms}, Result{Tries: 1, InFlight: 10, Pressed: true})
	}
	if now.Truncate(time.Second) != pauseWorth*time.Second {
		t.Errorf("the step came after %v", now)
	}
}

func TestStepsStayShortNearATimeout(t *testing.T) {
	for took, want := range map[time.Duration]int{time.Second: 8, 10 * time.Second: 4, 20 * time.Second: 1} {
		var w wall
		w.hit(30*time.Second, Ticket{load: 2}, Result{Outcome: Failure, InFlight: 2}, 30)
		w.pass(time.Minute, Ticket{Start: time.Minute - time.Second}, Result{Tries: 1})
		for i := range leastPatience + 3 { // three steps
			now := time.Duration(i+1) * time.Hour
			w.pass(now, Ticket{Start: now - took}, Result{Tries: 1, InFlight: w.at, Pressed: true})
		}
		if w.at != want {
			t.Errorf("with tries of %v the wall got to %d, want %d", took, w.at, want)
		}
	}
}

func TestBadItemsTakeBackTheirWallUnlessItHasHelpedOthers(t *testing.T) {
	for hopeful, want := range map[bool]int{false: unbounded, true: 10} {
		r := newRefusals()
		refuseAbove(&r, 0, Wave, 10)
		if r.excuse(hopeful); r.bound() != want {
			t.Errorf("hopeful %v: the bound is %d, want %d", hopeful, r.bound(), want)
		}
	}
}

func TestOnlyASilenceAfterARefusalLowersThePace(t *testing.T) {
	const step, silence = 2 * ms, 5 * time.Second
	for name, c := range map[string]struct {
		refusedBefore bool // the last try before the silence is refused
		frozen        bool // the try that is refused after the silence started before it
		slows         bool
	}{
		"the items ran out":     {},
		"the downstream froze":  {frozen: true},
		"a quota had to refill": {refusedBefore: true, slows: true},
	} {
		r, now := newRefusals(), time.Second
		try := func(outcome Outcome, took time.Duration) {
			ticket, res := Ticket{Start: now, load: 1}, Result{Outcome: outcome, Tries: 1, InFlight: 1}
			r.start(now, &ticket, step)
			if now += took; outcome == Success {
				r.succeeded(now, ticket, res)
			} else {
				r.refused.credit = 0
				r.refuse(now, ticket, res, step)
			}
		}
		try(Refusal, step)
		for range 50 {
			try(Success, step)
		}
		if c.refusedBefore {
			try(Refusal, step)
		}
		if c.frozen {
			try(Refusal, silence)
		} else {
			now += silence
			try(Refusal, step)
		}
		if slows := r.pace.gap > 10*step; slows != c.slows {
			t.Errorf("%s: the gap is %v, where tries %v apart were accepted", name, r.pace.gap, step)
		}
	}
}
