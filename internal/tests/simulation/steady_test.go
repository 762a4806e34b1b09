package simulation

import (
	"testing"
	"time"
)

func TestSteadyLoadNeitherFlapsNorCreepsInADay(t *testing.T) {
	const right = 20
	mean := 3 * time.Minute // so that a day has few enough tries
	if *long {
		mean = 5 * time.Second
	}
	for name, build := range map[string]func(*world) answer{
		"queueing":  func(w *world) answer { return w.slots(right, steady) },
		"thrashing": func(w *world) answer { return w.thrashing(right) },
		"refusing":  func(w *world) answer { return w.refusing(right, errRefused) },
	} {
		for _, shape := range []string{"constant", "long-tailed"} {
			w := plainWorld(mean, shape)
			var loads, tries [4]int // in each quarter of the day
			astray, serve := 0, build(w)
			s := w.plain(right, func(now time.Duration, load int) (time.Duration, error) {
				took, outcome := serve(now, load)
				if quarter := now / (6 * time.Hour); outcome == nil && quarter < 4 {
					loads[quarter], tries[quarter] = loads[quarter]+load, tries[quarter]+1
					if quarter > 0 && (load < right/2 || load > 3*right) {
						astray++
					}
				}
				return took, outcome
			})
			s.length = 24 * time.Hour
			s.simulate(t)
			for quarter := 1; quarter < 4; quarter++ {
				if load := loads[quarter] / max(tries[quarter], 1); load < 2*right/3 || load > 2*right {
					t.Errorf("%s, %s: in quarter %d the mean load was %d, where %d is right", name, shape, quarter, load, right)
				}
			}
			if all := tries[1] + tries[2] + tries[3]; astray > all/10 {
				t.Errorf("%s, %s: %d of %d tries met under half or over thrice the right load", name, shape, astray, all)
			}
		}
	}
}

func TestLimitClimbsAfterAwkwardStarts(t *testing.T) {
	tries := 0
	for name, serve := range map[string]answer{
		"most tries do not end": func(time.Duration, int) (time.Duration, error) {
			tries++
			if tries <= 24 {
				return 1000 * time.Hour, nil
			}
			return time.Second, nil
		},
		"refused at first": func(now time.Duration, _ int) (time.Duration, error) {
			if now < 10*time.Second {
				return 50 * ms, errRefused
			}
			return time.Second, nil
		},
		"failing at first": func(now time.Duration, _ int) (time.Duration, error) {
			if now < 10*time.Second {
				return 50 * ms, errFailed
			}
			return time.Second, nil
		},
	} {
		s := plainWorld(time.Second, "constant").plain(ceiling, serve)
		s.warmUp, s.length = 40*time.Second, 50*time.Second
		if got := s.simulate(t).inFlight; got < 200 {
			t.Errorf("%s: %.0f are in flight", name, got)
		}
	}
}

// Tries that all take equally long end together, which leaves only an instant for each decision.
func TestEvenTriesRaiseTheLimitInEveryRound(t *testing.T) {
	for _, each := range []time.Duration{ms, 20 * ms, 500 * ms} {
		s := scenario{items: 1000, serve: func(t *try) { t.end(each, nil) }}
		if got := s.simulate(t).took; got > 7*each {
			t.Errorf("1000 tries of %v took %v", each, got)
		}
	}
}
