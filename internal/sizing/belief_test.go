package sizing

import (
	"math"
	"testing"
)

// taught returns a belief that has seen loads from 4 to 128, up and down, at the given latencies.
func taught(latency func(step int, load float64) float64) belief {
	b := belief(nil).extended(guessesUnder(simCeiling))
	for step := range 30 {
		load := math.Exp2(2 + math.Abs(float64(step%10-5)))
		b.see(observation{latency: math.Log(latency(step, load)), variance: 0.005, startLoad: math.Log(load), lifeLoad: math.Log(load), fade: 0.002})
	}
	return b
}

func TestBeliefBlamesTheLoadOnlyForWhatFollowsIt(t *testing.T) {
	for name, tt := range map[string]struct {
		latency     func(step int, load float64) float64
		curve       curve
		least, most float64
	}{
		"flat":                 {func(int, float64) float64 { return 1 }, flat, 200, unbounded},
		"items get slower":     {func(step int, _ float64) float64 { return math.Pow(100, float64(step/13)) }, flat, 200, unbounded},
		"a queue":              {func(_ int, n float64) float64 { return max(1, n/20) }, bend, 20, 42},
		"a queue, and a jump":  {func(step int, n float64) float64 { return max(1, n/20) * float64(1+100*min(step/13, 1)) }, bend, 20, 42},
		"thrashing":            {func(_ int, n float64) float64 { return 1 + n*n/400 }, thrashing, 15, 27},
		"a part that is alone": {func(_ int, n float64) float64 { return 1 + n/10 }, amdahl, 60, 120},
	} {
		b := taught(tt.latency)
		a := b.advice(crowd{})
		if c, _ := b.likeliest(); c != tt.curve || a.quantile(0.5) < tt.least || a.quantile(0.5) > tt.most {
			t.Errorf("%s: the curve is number %d, and the best limit %.0f", name, c, a.quantile(0.5))
		}
	}
}

func BenchmarkObservation(b *testing.B) {
	guesses := belief(nil).extended(guessesUnder(simCeiling))
	for b.Loop() {
		guesses.see(observation{variance: 0.005, startLoad: 3, lifeLoad: 3, fade: 0.002})
	}
}
