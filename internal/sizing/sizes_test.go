package sizing

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestWeightsFollowTimesOnlyAsFarAsSizesExplainThem(t *testing.T) {
	for name, tt := range map[string]struct {
		took   func(size float64, r *rand.Rand) float64
		lo, hi float64 // the weight of a megabyte over that of a kilobyte
	}{
		"in proportion":     {func(size float64, _ *rand.Rand) float64 { return size }, 300, 1000},
		"with a fixed part": {func(size float64, _ *rand.Rand) float64 { return 1e5 + size }, 4, 30},
		"not at all":        {func(_ float64, r *rand.Rand) float64 { return 1 + r.Float64() }, 1, 1.5},
	} {
		s, r := newSizes(), rand.New(rand.NewPCG(1, 0))
		s.weigh(50_000)
		for range 500 {
			size := int64(1e3 * math.Pow(1e3, r.Float64()))
			s.weigh(size)
			s.see(size, tt.took(float64(size), r))
		}
		large, _ := s.weigh(1e6)
		if small, _ := s.weigh(1e3); large/small < tt.lo || large/small > tt.hi {
			t.Errorf("%s: the ratio is %.1f, want %v to %v", name, large/small, tt.lo, tt.hi)
		}
	}
}
