package simulation

import (
	"cmp"
	"flag"
	"fmt"
	"hash/crc32"
	"maps"
	"slices"
	"testing"
)

var (
	long      = flag.Bool("long", false, "draw enough scenarios to judge each kind, and run for simulated days")
	firstSeed = flag.Uint64("seed", 0, "the first seed of each kind")
	worst     = flag.Int("worst", 0, "describe so many of each kind's slowest scenarios")
)

// longDraws is how many scenarios of each kind a long run draws.
const longDraws = 31

// A target is what the scores of some scenarios must reach.
type target struct {
	median, p10 float64 // of speed
	inFlight    float64 // the median
}

// usual is the target for every kind, and for all of them together.
var usual = target{median: 0.88, p10: 0.7, inFlight: 1.5}

// exceptions are the kinds that miss it, and what they must still reach. docs/sizing.md lists them as limits.
var exceptions = map[string]target{
	// The first wave and the first step up are slow, and a short job cannot make up for them.
	"a disk":                          {0.7, 0.25, 3},
	"long tasks that slow each other": {0.85, 0.3, 1.5},
	"queries that thrash":             {0.85, 0.35, 1.5},
	"shifts":                          {0.88, 0.5, 1.5},
	// The limit cannot rise while every try fails.
	"a run of bad items": {0.8, 0.5, 1.5},
	// Where latency rises from the start, stride gives up the last ninth of the speed to run far fewer at once.
	"contended": {0.8, 0.65, 1.5},
	// The tries that get a processor hide those that starve.
	"unfair scheduler": {0.7, 0.4, 1.5},
	// Too many run at once: quick items come first, or uneven sizes or other users hide the queue.
	"half done before": {0.88, 0.7, 4},
	"mostly cached":    {0.88, 0.7, 2.5},
	"transfers":        {0.88, 0.7, 2.5},
	"neighbours":       {0.88, 0.7, 2.5},
}

// A score is how stride did on one scenario.
type score struct {
	name     string
	speed    float64 // share of the best fixed count's
	inFlight float64 // mean, over twice what is enough plus 2
	lost     int     // items that a rule could have saved
}

func quantile(scores []score, q float64, figure func(score) float64) float64 {
	var all []float64
	for _, s := range scores {
		all = append(all, figure(s))
	}
	slices.Sort(all)
	return all[int(q*float64(len(all)-1)+0.5)]
}

func speed(s score) float64    { return s.speed }
func inFlight(s score) float64 { return s.inFlight }

func (want target) check(t *testing.T, name string, scores []score) {
	t.Helper()
	got := target{quantile(scores, 0.5, speed), quantile(scores, 0.1, speed), quantile(scores, 0.5, inFlight)}
	t.Logf("%-32s speed: median %3.0f%%, p10 %3.0f%%; in flight: %.2f", name, 100*got.median, 100*got.p10, got.inFlight)
	if got.median < want.median || got.p10 < want.p10 || got.inFlight > want.inFlight {
		t.Errorf("%s misses %+v", name, want)
	}
	if lost := quantile(scores, 0.9, func(s score) float64 { return float64(s.lost) }); lost > 0 {
		t.Errorf("%s: a tenth of the jobs lose %.0f items or more", name, lost)
	}
}

// judge holds the kinds to the target. A quick run has so few draws of each that it judges them only together.
func judge[S interface{ play(*testing.T) score }](t *testing.T, kinds map[string]func(*world) S, draws uint64) {
	if *long {
		draws = longDraws
	}
	var all []score
	for _, name := range slices.Sorted(maps.Keys(kinds)) {
		want, excepted := exceptions[name]
		if excepted && !*long {
			continue
		}
		t.Run(name, func(t *testing.T) {
			var scores []score
			for seed := *firstSeed; seed < *firstSeed+draws; seed++ {
				s := kinds[name](newWorld(seed<<32 | uint64(crc32.ChecksumIEEE([]byte(name))))).play(t)
				s.name = fmt.Sprintf("seed %d, %s", seed, s.name)
				scores = append(scores, s)
			}
			all = append(all, scores...)
			if *long {
				cmp.Or(want, usual).check(t, name, scores)
			}
			slices.SortFunc(scores, func(a, b score) int { return cmp.Compare(a.speed, b.speed) })
			for _, s := range scores[:min(*worst, len(scores))] {
				t.Logf("%+v", s)
			}
		})
	}
	if len(all) > 0 {
		usual.check(t, "all kinds", all)
	}
}

func TestJobs(t *testing.T)    { judge(t, jobKinds, 3) }
func TestStreams(t *testing.T) { judge(t, streamKinds, 1) }
