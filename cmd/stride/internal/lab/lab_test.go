package lab

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"strings"
	"testing"
)

func TestEveryExperimentAgreesWithItself(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(3))
	for _, e := range Experiments {
		result, err := e.run(t.Context(), 50, 0)
		if err != nil || len(result.Comparisons) == 0 {
			t.Fatalf("%s: %+v, %v", e.Name, result, err)
		}
		for _, c := range result.Comparisons {
			for _, v := range c.Variants {
				if ts := v.Timings; len(ts) != 2 || ts[0].Procs != 1 || ts[1].Procs != 3 || ts[1].Runs != fewestRounds || ts[1].Seconds <= 0 {
					t.Errorf("%s, %s: %+v", c.Title, v.Name, ts)
				}
			}
		}
	}
}

func TestAVariantThatDoesNothingIsCaught(t *testing.T) {
	for _, e := range Experiments {
		for _, c := range e.setUp(2, 50) {
			c.variants = []variant{c.variants[0], plain("idle", func() {})}
			if _, err := c.measure(t.Context(), 0); err == nil || !strings.Contains(err.Error(), "answers differ") {
				t.Errorf("%s: got %v", c.title, err)
			}
		}
	}
}

func TestCancellationEndsAnExperiment(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	procs := runtime.GOMAXPROCS(0)
	if _, err := find.Run(ctx); !errors.Is(err, context.Canceled) || runtime.GOMAXPROCS(0) != procs {
		t.Errorf("got %v, with GOMAXPROCS %d for %d", err, runtime.GOMAXPROCS(0), procs)
	}
}

func TestConclusionsFollowTheTimes(t *testing.T) {
	m := Comparison{Variants: []Variant{{Name: "a"}, {Name: "b"}}}
	m.add(1, [][]float64{{1, 1, 1}, {2, 2, 2}})
	m.add(2, [][]float64{{3, 3, 3}, {1, 1, 1}})
	m.add(3, [][]float64{{1, 1, 1}, {1.04, 1.04, 1.04}})
	m.add(4, [][]float64{{1, 1, 1}, {0.9, 1.3, 2}})
	want := []string{"b, against a: 2.0× as slow on 1 core, 3.0× as fast on 2 cores, no clear difference on 3 cores, no clear difference on 4 cores."}
	if got := m.conclude([][2]string{{"b", "a"}}, true); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	for _, computes := range []bool{false, true} {
		if got := m.conclude([][2]string{{"a", "b"}}, computes)[0]; strings.Contains(got, "a better algorithm") != computes {
			t.Errorf("with computes %t: got %q", computes, got)
		}
	}
}
