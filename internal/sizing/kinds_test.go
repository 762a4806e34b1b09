package sizing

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
	firstSeed = flag.Uint64("seed", 0, "the first seed of each kind")
	draws     = flag.Int("draws", 21, "scenarios of each kind")
	worst     = flag.Int("worst", 0, "describe so many of each kind's slowest scenarios")
)

// A score is how the rule did on one scenario.
type score struct {
	name     string
	speed    float64 // share of the best fixed count's
	inFlight float64 // mean, over twice what is enough plus 2
	errors   float64 // in a stream the share of tries, and in a job of items, that failed and need not have
}

func quantile(scores []score, q float64, figure func(score) float64) float64 {
	var all []float64
	for _, s := range scores {
		all = append(all, figure(s))
	}
	slices.Sort(all)
	return all[int(q*float64(len(all)-1)+0.5)]
}

// A target is what the scores of one kind must reach.
type target struct {
	median, p10 float64 // of speed
	inFlight    float64 // the median
	errors      float64 // the median
}

func speed(s score) float64    { return s.speed }
func inFlight(s score) float64 { return s.inFlight }
func errors(s score) float64   { return s.errors }

func worldOf(kind string, i int) *world {
	return newWorld((*firstSeed+uint64(i))<<32 | uint64(crc32.ChecksumIEEE([]byte(kind))))
}

// long skips a simulation where it would only be slow: the rule has no goroutines.
func long(t *testing.T) {
	t.Helper()
	if racing || testing.Short() {
		t.Skip("a long simulation")
	}
	t.Parallel()
}

var racing bool

// judge holds each kind to the usual target, or to its own. It logs the rows of docs/sizing.md.
func judge[S interface{ play() score }](t *testing.T, kinds map[string]func(*world) S, usual target, own map[string]target) {
	long(t)
	for _, name := range slices.Sorted(maps.Keys(kinds)) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var scores []score
			for i := range *draws {
				s := kinds[name](worldOf(name, i)).play()
				s.name = fmt.Sprintf("seed %d, %s", *firstSeed+uint64(i), s.name)
				scores = append(scores, s)
			}
			got := target{quantile(scores, 0.5, speed), quantile(scores, 0.1, speed), quantile(scores, 0.5, inFlight), quantile(scores, 0.5, errors)}
			t.Logf("| %s | %.0f%% | %.0f%% | %.2f | %.1f%% |", name, 100*got.median, 100*got.p10, got.inFlight, 100*got.errors)
			slices.SortFunc(scores, func(a, b score) int { return cmp.Compare(a.speed, b.speed) })
			for _, s := range scores[:min(*worst, len(scores))] {
				t.Logf("%+v", s)
			}
			want := cmp.Or(own[name], usual)
			if got.median < want.median || got.p10 < want.p10 || got.inFlight > want.inFlight || got.errors > want.errors {
				t.Errorf("%+v misses %+v", got, want)
			}
		})
	}
}

func TestStreams(t *testing.T) {
	judge(t, streamKinds, target{0.92, 0.8, 1, 0.03}, map[string]target{
		"contended":             {0.85, 0.65, 1, 0},
		"four neighbours":       {0.95, 0.9, 1.5, 0},
		"neighbours":            {0.95, 0.9, 1.5, 0},
		"rate cap that refuses": {0.95, 0.9, 1, 0.05},
		"refused neighbours":    {0.8, 0.55, 1, 0.1},
		"shifts":                {0.9, 0.55, 1, 0},
		"unfair scheduler":      {0.8, 0.6, 1.2, 0},
	})
}

func TestJobs(t *testing.T) {
	judge(t, jobKinds, target{0.88, 0.72, 1.7, 0}, map[string]target{
		"a run of bad items":              {0.78, 0.5, 1, 0},
		"long tasks that slow each other": {0.75, 0.3, 2.2, 0},
		"queries that thrash":             {0.88, 0.4, 1, 0},
		"tenants in turn":                 {0.85, 0.6, 1.7, 0},
		"half done before":                {0.88, 0.72, 2.1, 0},
		"mostly cached":                   {0.88, 0.72, 2.1, 0},
		"transfers":                       {0.88, 0.72, 2.1, 0},
	})
}
