package simulation

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stride-go/stride/internal/sizing"
)

// An answer is a downstream that knows how a try will end as it starts. load counts the
// tries of all its users that are in flight, this one included.
type answer func(now time.Duration, load int) (time.Duration, error)

// A stream is a scenario whose items never run out, and what the best fixed count gets from it.
type stream struct {
	scenario
	best   float64 // successes a second
	enough float64 // tries in flight that it takes
}

func (s stream) play(t *testing.T) score {
	got := s.simulate(t)
	return score{
		name:     s.name,
		speed:    float64(got.successes) / got.took.Seconds() / s.best,
		inFlight: got.inFlight / (2*s.enough + 2*float64(max(s.users, 1))),
	}
}

// A world is the random choices that all kinds of scenario share.
type world struct {
	*rand.Rand
	capacity int
	mean     time.Duration // of an unloaded try
	shape    string
	length   time.Duration

	// A real machine's speed wanders. This is the ln of its slowness, which varies by jitter.
	slowness, jitter float64
}

func newWorld(seed uint64) *world {
	w := &world{Rand: rand.New(rand.NewPCG(seed, 0x5712de))}
	w.capacity = int(w.between(1, 257))
	w.mean = time.Duration(w.between(100e3, 30e9))
	w.shape = []string{"constant", "constant", "long-tailed", "two-humped"}[w.IntN(4)]
	w.jitter = []float64{0, 0.02, 0.05}[w.IntN(3)]
	w.fit()
	return w
}

// plainWorld has the given latencies, on a machine whose speed does not wander.
func plainWorld(mean time.Duration, shape string) *world {
	w := newWorld(*firstSeed)
	w.mean, w.shape, w.jitter = mean, shape, 0
	return w
}

// fit sets the length to a few hundred rounds of tries, and a few thousand tries.
func (w *world) fit() {
	w.length = max(w.mean*time.Duration(max(200, 4000/w.capacity)), 400*time.Millisecond)
}

// between is uniform in the logarithm.
func (w *world) between(lo, hi float64) float64 { return lo * math.Pow(hi/lo, w.Float64()) }

// service draws the time of an unloaded try, times scale.
func (w *world) service(scale float64) time.Duration {
	switch w.shape {
	case "long-tailed":
		scale *= math.Exp(0.9*w.NormFloat64() - 0.9*0.9/2)
	case "two-humped": // as with a cache that misses one time in five
		scale /= 2.8
		if w.IntN(5) == 0 {
			scale *= 10
		}
	}
	if w.jitter > 0 && w.IntN(w.capacity) == 0 { // about once a round
		w.slowness = 0.8*w.slowness + 0.6*w.jitter*w.NormFloat64()
	}
	return time.Duration(float64(w.mean) * scale * (1 + w.slowness) * (0.98 + 0.04*w.Float64()))
}

// plain is a scenario in which n tries at once get all there is, at unloaded latency.
func (w *world) plain(n int, serve answer) stream {
	return stream{best: float64(n) / w.mean.Seconds(), enough: float64(n), scenario: scenario{
		name:  fmt.Sprintf("capacity %d, %s %v", n, w.shape, w.mean.Round(10*time.Microsecond)),
		serve: func(t *try) { t.end(serve(t.now, t.load)) }, length: w.length,
	}}
}

// slots serves n tries at once, and queues the rest.
func (w *world) slots(n int, scale func(now time.Duration) float64) answer {
	var free minHeap[time.Duration]
	for range n {
		free.push(0, 0)
	}
	return func(now time.Duration, _ int) (time.Duration, error) {
		end := max(now, free.pop()) + w.service(scale(now))
		free.push(end, end)
		return end - now, nil
	}
}

func steady(time.Duration) float64 { return 1 }

// thrashing has its peak, at twice the unloaded latency, with n tries at once.
func (w *world) thrashing(n int) answer {
	return func(_ time.Duration, load int) (time.Duration, error) {
		x := float64(load) / float64(n)
		return w.service(1 + x*x), nil
	}
}

// refusing answers quickly, with the given outcome, beyond n tries at once.
func (w *world) refusing(n int, outcome error) answer {
	quick := time.Duration(float64(w.mean) * w.between(0.02, 0.2))
	return w.refusingAfter(n, outcome, func() time.Duration { return quick })
}

func (w *world) refusingAfter(n int, outcome error, delay func() time.Duration) answer {
	var ends minHeap[time.Duration]
	return func(now time.Duration, _ int) (time.Duration, error) {
		for len(ends) > 0 && ends[0].at <= now {
			ends.pop()
		}
		if len(ends) >= n {
			return delay(), outcome
		}
		took := w.service(1)
		ends.push(now+took, 0)
		return took, nil
	}
}

// rateCapped takes as many tries a second as the given number at once would make.
// Beyond that and a burst, it refuses or delays.
func (w *world) rateCapped(places float64, refuse bool) stream {
	every := time.Duration(float64(w.mean) / places)
	burst := time.Duration(float64(max(every, w.mean)) * w.between(3, 20))
	next := -time.Duration(w.IntN(2)) * burst // The allowance is full at first, or spent.
	s := w.plain(int(math.Ceil(places)), func(now time.Duration, _ int) (time.Duration, error) {
		next = max(next, now-burst)
		if next > now && refuse {
			return w.mean / 3, errRefused
		}
		wait := max(0, next-now)
		next += every
		return wait + w.service(1), nil
	})
	s.best, s.length = 1/every.Seconds(), max(s.length, 4000*every)
	return s
}

func (w *world) unbounded(_ time.Duration, _ int) (time.Duration, error) {
	return w.service(1), nil
}

// flaky makes a share of tries end quickly with the given outcome, at any load.
func (w *world) flaky(share float64, outcome error) stream {
	w.capacity = ceiling
	w.fit()
	s := w.plain(ceiling, func(now time.Duration, load int) (time.Duration, error) {
		if w.Float64() < share {
			return w.mean / 10, outcome
		}
		return w.unbounded(now, load)
	})
	s.best *= (1 - share) / (1 - share + share/10)
	s.name += fmt.Sprintf(", %.1f%% fail", 100*share)
	return s
}

// interrupted is a quick downstream that is away for a while, once the rule has settled.
// It is frozen meanwhile, or else tries fail at once.
func (w *world) interrupted(frozen bool) stream {
	w.mean = min(w.mean, time.Duration(w.between(1e6, 20e6)))
	w.fit()
	from, away := w.length, time.Duration(w.between(0.3e9, 3e9))
	var serve answer
	switch w.IntN(3) {
	case 0:
		serve = w.slots(w.capacity, steady)
	case 1:
		serve = w.refusing(w.capacity, errRefused)
	default:
		w.capacity = max(w.capacity, 8)
		thrashing := w.thrashing(w.capacity)
		serve = func(now time.Duration, load int) (time.Duration, error) {
			took, outcome := thrashing(now, load)
			return took / 2, outcome
		}
	}
	s := w.plain(w.capacity, func(now time.Duration, load int) (time.Duration, error) {
		if !frozen && now >= from && now < from+away {
			return w.mean / 5, errFailed
		}
		own := now - min(max(now-from, 0), away) // The downstream's clock stands still meanwhile.
		took, outcome := serve(own, load)
		if frozen && now < from+away && own+took > from {
			took += from + away - max(now, from)
		}
		return took, outcome
	})
	s.warmUp, s.length = from+away, from+away+w.length/2
	return s
}

// streamKinds makes streams of a few hundred rounds.
var streamKinds = map[string]func(w *world) stream{
	"waiting": func(w *world) stream {
		w.capacity = ceiling
		w.fit()
		return w.plain(ceiling, w.unbounded)
	},
	"queueing": func(w *world) stream { return w.plain(w.capacity, w.slots(w.capacity, steady)) },
	"thrashing": func(w *world) stream {
		// The first wave is owed whatever it costs, and it grows while nothing finishes.
		// So allow for the time that the downstream takes to get over it.
		w.mean = min(w.mean, time.Duration(w.capacity*w.capacity)*20*time.Millisecond)
		w.fit()
		s := w.plain(w.capacity, w.thrashing(w.capacity))
		s.best, s.length = s.best/2, s.length+w.mean*time.Duration(30*sizing.Wave*sizing.Wave/(w.capacity*w.capacity))
		return s
	},
	"contended": func(w *world) stream {
		// Amdahl's law: latency rises with the load from the start, and there is no bend.
		half := w.between(1, 100)
		s := w.plain(int(half), func(_ time.Duration, load int) (time.Duration, error) {
			return w.service(1 + float64(load-1)/half), nil
		})
		top := ceiling / (1 + (ceiling-1)/half)
		s.best, s.enough = top/w.mean.Seconds(), 0.95*top*(1-1/half)/(1-0.95*top/half)
		s.enough, s.length = max(s.enough, 1), 5*s.length
		return s
	},
	"refusing":        func(w *world) stream { return w.plain(w.capacity, w.refusing(w.capacity, errRefused)) },
	"failing quickly": func(w *world) stream { return w.plain(w.capacity, w.refusing(w.capacity, errFailed)) },
	"rate cap that refuses": func(w *world) stream {
		w.mean = min(w.mean, 50*time.Millisecond)
		w.fit()
		return w.rateCapped(w.between(0.1, 200), true)
	},
	"rate cap that delays": func(w *world) stream { return w.rateCapped(float64(w.capacity), false) },
	"bad items":            func(w *world) stream { return w.flaky(w.between(0.002, 0.6), errFailed) },
	"stray refusals":       func(w *world) stream { return w.flaky(w.between(0.001, 0.1), errRefused) },
	"neighbours": func(w *world) stream {
		users := 2 + w.IntN(7)
		w.capacity = int(w.between(4*float64(users), 257))
		w.fit()
		s := w.plain(w.capacity, w.slots(w.capacity, steady))
		s.users, s.name = users, fmt.Sprintf("%s, %d users", s.name, users)
		return s
	},
	"refused neighbours": func(w *world) stream {
		// Each try spends a varying time on its way, so no user knows the load that it will meet.
		users, way := 1+w.IntN(5), w.between(0.05, 1)
		w.capacity = int(w.between(4*float64(users), 128))
		w.fit()
		serve := w.refusing(w.capacity, errRefused)
		travel := func() time.Duration { return time.Duration(way / 2 * w.ExpFloat64() * float64(w.mean)) }
		s := w.plain(w.capacity, nil)
		s.serve = func(t *try) {
			t.after(travel(), func() {
				took, outcome := serve(t.now, t.load)
				t.end(took+travel(), outcome)
			})
		}
		s.users, s.enough, s.name = users, s.enough*(1+way), fmt.Sprintf("%s, %d users, %.2f on the way", s.name, users, way)
		return s
	},
	"drift": func(w *world) stream {
		to := w.between(0.2, 5)
		n := min(2*w.capacity, ceiling)
		s := w.plain(n, w.slots(n, func(now time.Duration) float64 { return 1 + (to-1)*float64(now)/float64(w.length) }))
		s.best *= math.Log(to) / (to - 1)
		s.name += fmt.Sprintf(", to ×%.1f", to)
		return s
	},
	"shifts": func(w *world) stream {
		sizes := [3]int{w.capacity, int(w.between(2, 200)), int(w.between(2, 200))}
		var phases [3]answer
		thrash, sum := w.IntN(2) == 0, 0
		for i, n := range sizes {
			phases[i], sum = w.slots(n, steady), sum+n
			if thrash {
				sizes[i] = min(max(n, sizes[0]/8, 4), 8*sizes[0]) // Deeper, one round of tries outlasts the phase.
				phases[i], sum = w.thrashing(sizes[i]), sum-n+sizes[i]
			}
		}
		each := w.length
		s := w.plain((sum+2)/3, func(now time.Duration, load int) (time.Duration, error) {
			return phases[min(now/each, 2)](now, load)
		})
		s.best = float64(sum) / 3 / w.mean.Seconds()
		if thrash {
			s.best /= 2
		}
		s.length, s.name = 3*each, fmt.Sprintf("%s, %v, thrashing %v", s.name, sizes, thrash)
		return s
	},
	"bursts": func(w *world) stream {
		s := w.plain(w.capacity, w.slots(w.capacity, steady))
		s.spell = w.length / 8
		s.length, s.best, s.enough = 2*s.length, s.best/2, s.enough/2
		return s
	},
	"runs of slow items": func(w *world) stream {
		by, period := w.between(1.5, 5), w.length/time.Duration(w.between(2, 6))
		n := min(2*w.capacity, ceiling)
		slow := func(now time.Duration) bool { return now%period >= period/2 }
		s := w.plain(n, w.slots(n, func(now time.Duration) float64 {
			if slow(now) {
				return by
			}
			return 1
		}))
		s.best *= (1 + 1/by) / 2
		s.name += fmt.Sprintf(", ×%.1f", by)
		return s
	},
	"distant server": func(w *world) stream {
		// A few processors behind a round trip: the bend is soft where latency varies.
		cores := min(w.capacity, 1+w.IntN(4))
		share := float64(cores) / float64(w.capacity)
		server := w.slots(cores, func(time.Duration) float64 { return share })
		s := w.plain(w.capacity, func(now time.Duration, load int) (time.Duration, error) {
			took, outcome := server(now, load)
			return took + time.Duration((1-share)*float64(w.mean)), outcome
		})
		if w.shape != "constant" {
			s.enough += math.Sqrt(s.enough)
		}
		return s
	},
	"unfair scheduler": func(w *world) stream {
		// As with more processes than processors: those that run keep running, at
		// unloaded latency, and the rest starve. Those get a twentieth of the goodput.
		w.capacity, w.mean = min(max(w.capacity, 4), 32), min(w.mean, 10*time.Millisecond)
		w.fit()
		n := w.capacity
		var ends minHeap[time.Duration]
		s := w.plain(n, func(now time.Duration, load int) (time.Duration, error) {
			for len(ends) > 0 && ends[0].at <= now {
				ends.pop()
			}
			if len(ends) >= n {
				return w.service(1 + 20*float64(load-n)/float64(n)), nil
			}
			took := w.service(1)
			ends.push(now+took, 0)
			return took, nil
		})
		s.best, s.length = 1.05*s.best, 5*s.length
		return s
	},
	"refusing slowly": func(w *world) stream {
		// As when each refusal is a new connection that fails.
		lag := w.between(0.5, 8) * float64(w.mean)
		return w.plain(w.capacity, w.refusingAfter(w.capacity, errRefused, func() time.Duration {
			return time.Duration(lag * (0.5 + w.Float64()))
		}))
	},
	"after a pause":   func(w *world) stream { return w.interrupted(true) },
	"after an outage": func(w *world) stream { return w.interrupted(false) },
}
