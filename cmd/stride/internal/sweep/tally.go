package sweep

import (
	"maps"
	"math"
	"runtime"
	"slices"
	"time"

	"github.com/stride-go/stride/advise"
)

// A tally keeps the runs by count, since package advise reports nothing of a sweep that is cut short.
type tally map[int]series

type series struct {
	seconds      []float64
	elapsed, cpu time.Duration
}

func (t tally) add(workers int, took, cpu time.Duration) {
	s := t[workers]
	t[workers] = series{append(s.seconds, took.Seconds()), s.elapsed + took, s.cpu + cpu}
}

// report gives the figures, and no advice.
func (t tally) report() *advise.Report {
	r := &advise.Report{
		Workers: 1, Verdict: advise.TooNoisy, Cores: runtime.GOMAXPROCS(0), Points: []advise.Point{},
		Summary: "Interrupted, so there is no advice.",
	}
	for _, workers := range slices.Sorted(maps.Keys(t)) {
		s := t[workers]
		p := advise.Point{Workers: workers, Runs: len(s.seconds), Seconds: median(s.seconds), Cores: s.cpu.Seconds() / s.elapsed.Seconds()}
		var distances []float64
		for _, took := range s.seconds {
			distances = append(distances, math.Abs(took/p.Seconds-1))
		}
		p.Spread = median(distances)
		if t[1].seconds != nil {
			p.Speedup = median(t[1].seconds) / p.Seconds
		}
		r.Points = append(r.Points, p)
	}
	return r
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[len(sorted)/2] + sorted[(len(sorted)-1)/2]) / 2
}
