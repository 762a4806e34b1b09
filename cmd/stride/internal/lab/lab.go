// Package lab repeats well-known experiments on concurrency in Go.
package lab

import (
	"context"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"time"
)

const (
	// A comparison runs rounds until its time is up, but at least fewestRounds.
	comparisonTime           = 1500 * time.Millisecond
	fewestRounds, mostRounds = 3, 41
)

// An Experiment asks one question.
type Experiment struct {
	Name, Question string

	published string
	// setUp makes the data, for a machine of so many cores. The work is 1/shrink of the published size.
	setUp func(cores, shrink int) []comparison
}

// Experiments are all there are, in the order to read them.
var Experiments = []Experiment{add, sorting, find, pool, objects}

// A comparison is several ways to the same answer. The first is the baseline.
type comparison struct {
	title    string
	variants []variant
	claims   [][2]string // pairs of variants to compare in the conclusion
	// computes says that no variant waits, so that on one core concurrency has nothing to gain.
	computes bool
	// before readies the data for a run, and answer digests what it left. Neither is timed.
	before func()
	answer func() uint64
}

type variant struct {
	name string
	run  func(context.Context) error
}

// plain is a variant that cannot fail.
func plain(name string, run func()) variant {
	return variant{name, func(context.Context) error { run(); return nil }}
}

// A Result is what an experiment measured.
type Result struct {
	Name        string       `json:"name"`
	Published   string       `json:"published"`
	Comparisons []Comparison `json:"comparisons"`
	Note        string       `json:"note,omitempty"` // on the conditions, from the caller
}

// A Comparison holds the times of variants that gave the same answer in every run.
type Comparison struct {
	Title       string    `json:"title"`
	Variants    []Variant `json:"variants"`
	Conclusions []string  `json:"conclusions"`
}

// A Variant is one way to do the work.
type Variant struct {
	Name    string   `json:"name"`
	Timings []Timing `json:"timings"`
}

// A Timing is a variant's runs at one GOMAXPROCS.
type Timing struct {
	Procs   int     `json:"gomaxprocs"`
	Runs    int     `json:"runs"`
	Seconds float64 `json:"seconds"` // the median
	Spread  float64 `json:"spread"`  // half the distance between the quartiles, as a part of the median
	Speedup float64 `json:"speedup"` // over the first variant
}

// Run measures. It changes GOMAXPROCS meanwhile, so nothing else should run.
func (e Experiment) Run(ctx context.Context) (Result, error) { return e.run(ctx, 1, comparisonTime) }

func (e Experiment) run(ctx context.Context, shrink int, each time.Duration) (Result, error) {
	cores := runtime.GOMAXPROCS(0)
	defer runtime.GOMAXPROCS(cores)
	result := Result{Name: e.Name, Published: e.published}
	for _, c := range e.setUp(cores, shrink) {
		m := Comparison{Title: c.title}
		for _, v := range c.variants {
			m.Variants = append(m.Variants, Variant{Name: v.name})
		}
		for _, procs := range slices.Compact([]int{1, cores}) {
			runtime.GOMAXPROCS(procs)
			seconds, err := c.measure(ctx, each)
			if err != nil {
				return Result{}, fmt.Errorf("%s: %w", e.Name, err)
			}
			m.add(procs, seconds)
		}
		m.Conclusions = m.conclude(c.claims, c.computes)
		result.Comparisons = append(result.Comparisons, m)
	}
	return result, nil
}

// measure returns the times of each variant. The variants take turns in random order.
func (c comparison) measure(ctx context.Context, budget time.Duration) ([][]float64, error) {
	seconds := make([][]float64, len(c.variants))
	var first string
	var want uint64
	for round, began := 0, time.Now(); round < fewestRounds || round < mostRounds && time.Since(began) < budget; round++ {
		for _, i := range rand.Perm(len(c.variants)) {
			v := c.variants[i]
			c.before()
			runtime.GC() // of the last variant's garbage
			start := time.Now()
			err := v.run(ctx)
			seconds[i] = append(seconds[i], max(time.Since(start), 1).Seconds())
			switch got := c.answer(); {
			case ctx.Err() != nil:
				return nil, context.Cause(ctx)
			case err != nil:
				return nil, fmt.Errorf("%s: %w", v.name, err)
			case first == "":
				first, want = v.name, got
			case got != want:
				return nil, fmt.Errorf("the answers differ: %d from %s, and %d from %s", want, first, got, v.name)
			}
		}
	}
	return seconds, nil
}

func (m *Comparison) add(procs int, seconds [][]float64) {
	var baseline float64
	for i, s := range seconds {
		slices.Sort(s)
		n := len(s)
		median := (s[n/2] + s[(n-1)/2]) / 2
		if i == 0 {
			baseline = median
		}
		m.Variants[i].Timings = append(m.Variants[i].Timings,
			Timing{Procs: procs, Runs: n, Seconds: median, Spread: (s[n-1-n/4] - s[n/4]) / 2 / median, Speedup: baseline / median})
	}
}
