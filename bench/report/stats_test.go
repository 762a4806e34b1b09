package main

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// The ranks are those of the sign test's tables.
func TestIntervalsAreOrderStatistics(t *testing.T) {
	for n, rank := range map[int]int{1: 1, 3: 1, 6: 1, 9: 2, 12: 3, 18: 5, 21: 6, 24: 7} {
		var rounds []float64
		for i := range n {
			rounds = append(rounds, float64(n-i))
		}
		given := slices.Clone(rounds)
		s := summarise(rounds)
		// The library may take one end a rank further in, where 95% allows it.
		lo, hi := int(s.lo), n+1-int(s.hi)
		if math.Abs(s.median-float64(n+1)/2) > 1e-9 || min(lo, hi) != rank || max(lo, hi) > rank+1 {
			t.Errorf("%d rounds: %v (%v to %v), want rank %d from each end", n, s.median, s.lo, s.hi, rank)
		}
		if !slices.Equal(s.rounds, given) {
			t.Errorf("the rounds were reordered: %v", s.rounds)
		}
	}
}

func TestIntervalsHoldTheTrueRatio(t *testing.T) {
	const trials, truth = 2000, 1.5
	random := rand.New(rand.NewPCG(1, 2))
	for _, n := range []int{leastRounds, 7, 12, 18, 21, 24, 40} {
		held := 0
		for range trials {
			var a, b stat
			for range n {
				spell := 1 + 3*float64(random.IntN(2)) // The machine is at times four times slower.
				a.rounds = append(a.rounds, truth*spell*(1+random.ExpFloat64()/20))
				b.rounds = append(b.rounds, spell*(1+random.ExpFloat64()/20))
			}
			s, err := paired(a, b, ratio)
			if err != nil || s.hi/s.lo > 2.5 {
				t.Fatalf("%d rounds: the spells show in %v to %v, or %v", n, s.lo, s.hi, err)
			}
			if s.lo <= truth && truth <= s.hi {
				held++
			}
		}
		if held < trials*94/100 {
			t.Errorf("%d rounds: %d of %d intervals hold the true ratio", n, held, trials)
		}
	}
}

func TestAVerdictNeedsTheWholeInterval(t *testing.T) {
	s := stat{median: 2, lo: 1, hi: 3}
	for g, want := range map[goal]verdict{
		atLeast(1): met, atLeast(1.5): noise, atLeast(3): noise, atLeast(3.5): missed,
		atMost(3): met, atMost(2.5): noise, atMost(1): noise, atMost(0.5): missed,
	} {
		if got := g.judge(s, g.bound); got != want {
			t.Errorf("%+v: got %s, want %s", g, got, want)
		}
	}
}
