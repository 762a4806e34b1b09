package main

import (
	"fmt"
	"slices"

	"golang.org/x/perf/benchmath"
)

// leastRounds is the fewest that give a 95% interval: six samples all fall on
// one side of the true median 3% of the time, and five 6% of the time.
const leastRounds = 6

// A stat summarises one figure of each round.
type stat struct {
	rounds []float64 // in the order measured
	median float64
	// lo and hi are the median's 95% interval, from order statistics, which assume
	// no distribution. Under leastRounds they are only the range.
	lo, hi float64
}

func summarise(rounds []float64) stat {
	sample := benchmath.NewSample(slices.Clone(rounds), &benchmath.DefaultThresholds) // It sorts them.
	sum := benchmath.AssumeNothing.Summary(sample, 0.95)
	return stat{rounds, sum.Center, max(sum.Lo, slices.Min(rounds)), min(sum.Hi, slices.Max(rounds))}
}

// paired summarises f of each round's two figures. A slow spell of the machine
// that falls on both cancels out of their ratio.
func paired(a, b stat, f func(a, b float64) float64) (stat, error) {
	if len(a.rounds) != len(b.rounds) {
		return stat{}, fmt.Errorf("%d rounds cannot be paired with %d", len(a.rounds), len(b.rounds))
	}
	each := make([]float64, len(a.rounds))
	for i := range each {
		each[i] = f(a.rounds[i], b.rounds[i])
	}
	return summarise(each), nil
}

// ratio is a/b, but 1 if both are zero.
func ratio(a, b float64) float64 {
	if a == b {
		return 1
	}
	return a / b
}

// asRatio shows a ratio with its interval, and says so if that includes 1.
func (s stat) asRatio() string {
	switch {
	case len(s.rounds) < leastRounds:
		return "too few rounds"
	case threeDigits(s.lo) == threeDigits(s.hi):
		return threeDigits(s.median) + "×"
	}
	text := fmt.Sprintf("%s× (%s–%s)", threeDigits(s.median), threeDigits(s.lo), threeDigits(s.hi))
	if s.lo <= 1 && 1 <= s.hi {
		text += ", no clear gap"
	}
	return text
}

// asFigure shows a figure in a tidied unit with its interval, or with the number
// of rounds if they are too few for one.
func (s stat) asFigure(unit string) string {
	text, lo, hi := formatValue(s.median, unit), formatValue(s.lo, unit), formatValue(s.hi, unit)
	switch n := len(s.rounds); {
	case n == 1:
		return text + " (one round)"
	case n < leastRounds:
		return fmt.Sprintf("%s (%d rounds)", text, n)
	case lo == hi:
		return text
	}
	return fmt.Sprintf("%s (%s–%s)", text, lo, hi)
}
