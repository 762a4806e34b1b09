package advise

import (
	"context"
	"encoding/json"
	"errors"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

// A model gives the seconds that a run takes, and the cores that it uses.
type model func(workers int) (seconds, cores float64)

func computes(cores int) model {
	return func(n int) (float64, float64) { return 1 / float64(min(n, cores)), float64(min(n, cores)) }
}

func waits(capacity int) model {
	return func(n int) (float64, float64) { return 1 / float64(min(n, capacity)), 0.01 * float64(min(n, capacity)) }
}

func flat(int) (float64, float64) { return 1, 1 }

// times multiplies each run's time by what factor returns.
func (m model) times(factor func() float64) model {
	return func(n int) (float64, float64) {
		seconds, cores := m(n)
		return seconds * factor(), cores
	}
}

// sweep runs in virtual time.
func (m model) sweep(t *testing.T, opts Options) (r *Report, took time.Duration) {
	synctest.Test(t, func(t *testing.T) {
		var cpu time.Duration
		opts.CPUTime = func() time.Duration { return cpu }
		began := time.Now()
		var err error
		r, err = Sweep(t.Context(), func(_ context.Context, n int) error {
			seconds, cores := m(n)
			time.Sleep(time.Duration(seconds * 1e9))
			cpu += time.Duration(seconds * cores * 1e9)
			return nil
		}, opts)
		took = time.Since(began)
		if err != nil {
			t.Fatal(err)
		}
	})
	return r, took
}

var ample = Options{Max: 64, Budget: time.Hour}

func TestVerdicts(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(6))
	for name, c := range map[string]struct {
		model
		verdict Verdict
		workers int
		says    string
	}{
		"six cores":       {computes(6), CPUBound, 6, "CPU-bound, and they are 6.0× as fast as one, with 6.0 of 6 cores busy."},
		"three threads":   {computes(3), CPUBound, 3, "Use 3 workers"},
		"a capacity":      {waits(13), IOBound, 13, "waits 99%"},
		"no capacity":     {waits(1000), IOBound, 64, "more may be faster"},
		"serial":          {flat, NoGain, 1, "Use 1 worker:"},
		"a gain of 4%":    {func(n int) (float64, float64) { return 1 + 0.04/float64(n), 1 }, NoGain, 1, ""},
		"only contention": {func(n int) (float64, float64) { return float64(n), 1 }, NoGain, 1, ""},
		"a peak at 12": {func(n int) (float64, float64) {
			return 0.5 + math.Abs(float64(n)-12.0)/10 + 0.1*float64(n/13), 0.1
		}, IOBound, 12, ""},
		"waits overlap on one busy core": {func(n int) (float64, float64) {
			seconds := max(0.6, 1/float64(n))
			return seconds, 0.6 / seconds * 0.99
		}, IOBound, 2, ""},
	} {
		r, _ := c.sweep(t, ample)
		if r.Verdict != c.verdict || r.Workers != c.workers || !strings.Contains(r.Summary, c.says) {
			t.Errorf("%s: got %s with %d: %s", name, r.Verdict, r.Workers, r.Summary)
		}
	}
}

// The order of runs is not seeded, so the bounds below allow for chance many times over.
func TestNoiseDoesNotPassForAGain(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	drift := 1.0
	for name, factor := range map[string]func() float64{
		"slight":    func() float64 { return math.Exp(0.05 * r.NormFloat64()) },
		"wide":      func() float64 { return math.Exp(0.5 * r.NormFloat64()) },
		"two modes": func() float64 { return float64(1 + r.IntN(2)) },
		"outliers":  func() float64 { return float64(1 + 4*(r.IntN(10)/9)) },
		"drift":     func() float64 { drift *= 0.99; return drift },
	} {
		verdicts := map[Verdict]int{}
		for range 200 {
			drift = 1
			report, _ := model(flat).times(factor).sweep(t, ample)
			verdicts[report.Verdict]++
			if gain := report.Verdict == CPUBound || report.Verdict == IOBound; gain != (report.Workers > 1) {
				t.Fatalf("%s: %s with %d workers", name, report.Verdict, report.Workers)
			}
		}
		if verdicts[CPUBound]+verdicts[IOBound] > 12 || name == "wide" && verdicts[TooNoisy] < 150 || name == "slight" && verdicts[NoGain] < 180 {
			t.Errorf("%s: %v", name, verdicts)
		}
	}
}

func TestNoiseDoesNotHideAGainOrAddWorkers(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	picks := map[int]int{}
	for range 200 {
		report, _ := computes(2).times(func() float64 { return math.Exp(0.1 * r.NormFloat64()) }).sweep(t, ample)
		picks[report.Workers]++
	}
	if picks[2] < 170 || picks[1] > 0 {
		t.Errorf("picks: %v", picks)
	}
}

func TestWarmUpAndPreparationAreNotMeasured(t *testing.T) {
	cold, prepared := 100.0, false
	job := model(flat).times(func() (factor float64) {
		if !prepared {
			t.Error("a run was not prepared")
		}
		factor, cold, prepared = cold, 1, false
		return factor
	})
	r, _ := job.sweep(t, Options{Max: 2, Repeats: 2, Budget: time.Hour, Prepare: func(context.Context) error {
		time.Sleep(time.Minute)
		prepared = true
		return nil
	}})
	if want := []Point{{1, 2, 1, 0, 1, 1}, {2, 2, 1, 0, 1, 1}}; !slices.Equal(r.Points, want) {
		t.Errorf("got %v, want %v", r.Points, want)
	}
}

func TestBudgetIsKept(t *testing.T) {
	for budget := time.Second; budget < 30*time.Second; budget += time.Second {
		r, took := model(flat).sweep(t, Options{Max: 64, Budget: budget})
		if _, err := json.Marshal(r); err != nil || took != budget || r.Workers != 1 || !strings.Contains(r.Summary, "budget") {
			t.Errorf("a budget of %v took %v: %+v, %v", budget, took, r, err)
		}
		if budget < 8*time.Second && r.Verdict != TooNoisy {
			t.Errorf("%s from one run of each count", r.Verdict)
		}
	}
}

func TestErrorsEndTheSweep(t *testing.T) {
	broken := errors.New("broken")
	failed := false
	_, err := Sweep(t.Context(), func(_ context.Context, n int) error {
		if failed {
			t.Error("a run followed the failure")
		}
		failed = n == 16
		if failed {
			return broken
		}
		return nil
	}, Options{})
	if !errors.Is(err, broken) || !strings.Contains(err.Error(), "16 workers") {
		t.Errorf("got %v", err)
	}

	ctx, cancel := context.WithCancelCause(t.Context())
	if _, err := Sweep(ctx, func(context.Context, int) error { cancel(broken); return nil }, Options{}); err != broken {
		t.Errorf("after cancellation got %v", err)
	}
	for _, opts := range []Options{{Max: 1}, {Max: -1}, {Repeats: -1}, {Budget: -1}} {
		if _, err := Sweep(t.Context(), func(context.Context, int) error { return nil }, opts); err == nil {
			t.Errorf("%+v is accepted", opts)
		}
	}
}
