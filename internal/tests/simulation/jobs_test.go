package simulation

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/stride-go/stride/internal/sizing"
)

// A job is a scenario with a last item. open makes its downstream afresh for each run.
type job struct {
	name    string
	items   int
	open    func() downstream
	mayLose int // items that are sent before any rule could know better
	batch   int
	gap     time.Duration
}

func (j job) scenario() scenario {
	return scenario{serve: j.open(), items: j.items, batch: j.batch, gap: j.gap}
}

// sweep returns the seconds that the best fixed count takes, and the lowest count within 5% of that.
func (j job) sweep() (best float64, enough int) {
	counts := []int{1, 2, 3, 4, 6, 8, 11, 16, 23, 32, 45, 64, 90, 128, 181, ceiling}
	var times []float64
	for _, n := range counts {
		got := j.scenario().fixed(n)
		times = append(times, got.took.Seconds()*(1+1e6*float64(got.lost)))
	}
	best = slices.Min(times)
	return best, counts[slices.IndexFunc(times, func(t float64) bool { return t <= 1.05*best })]
}

// play sets stride against the best fixed count that loses nothing.
func (j job) play(t *testing.T) score {
	best, enough := j.sweep()
	got := j.scenario().simulate(t)
	return score{
		name:     fmt.Sprintf("%d items, %s; %d at once take %.1f s", j.items, j.name, enough, best),
		speed:    min(1, best/got.took.Seconds()) * (1 - float64(got.lost)/float64(j.items)),
		inFlight: got.inFlight / float64(2*enough+2),
		lost:     max(0, got.lost-j.mayLose),
	}
}

func seconds(s float64) time.Duration { return time.Duration(s * float64(time.Second)) }

// costs draws the seconds of enough items to keep so many places busy for 10 to 100 rounds.
func (w *world) costs(places int, mean, sigma float64) []float64 {
	costs := make([]float64, min(max(int(float64(places)*w.between(10, 100)), 120), 6000))
	for i := range costs {
		costs[i] = mean * math.Exp(sigma*(w.NormFloat64()-sigma/2))
	}
	return costs
}

// inRuns scales stretches of costs, as the folders of a tree or the tenants of a table do.
func (w *world) inRuns(costs []float64, sigma float64) []float64 {
	scale := 1.0
	for i, run := 0, w.between(20, 200); i < len(costs); i++ {
		if w.Float64()*run < 1 {
			scale = math.Exp(sigma * w.NormFloat64())
		}
		costs[i] *= scale
	}
	return costs
}

// desks serve so many at once, first come first served.
type desks minHeap[time.Duration]

func newDesks(n int) *desks { d := make(desks, n); return &d }

// book returns how long it is until the work is done.
func (d *desks) book(now time.Duration, work float64) time.Duration {
	free := (*minHeap[time.Duration])(d)
	end := max(now, free.pop()) + seconds(work)
	free.push(end, end)
	return end - now
}

// A pipe divides its speed among the tries in it.
type pipe struct {
	speed func(n float64) float64 // of each of so many
	at    time.Duration
	done  time.Duration // the work that a try would have had done, had it been there all along
	tries minHeap[*try]
	alarm int
}

func (p *pipe) send(t *try, work float64) {
	p.catchUp(t.simulation)
	p.tries.push(p.done+seconds(work), t)
	p.setAlarm(t.simulation)
}

func (p *pipe) catchUp(s *simulation) {
	if n := len(p.tries); n > 0 {
		p.done += time.Duration(float64(s.now-p.at) * p.speed(float64(n)))
	}
	for p.at = s.now; len(p.tries) > 0 && p.tries[0].at <= p.done+time.Microsecond; {
		p.tries.pop().end(0, nil)
	}
}

func (p *pipe) setAlarm(s *simulation) {
	p.alarm++
	if len(p.tries) == 0 {
		return
	}
	alarm := p.alarm
	s.after(time.Duration(float64(p.tries[0].at-p.done)/p.speed(float64(len(p.tries)))), func() {
		if alarm == p.alarm {
			p.catchUp(s)
			p.setAlarm(s)
		}
	})
}

// queued is a job for so many desks. An item that costs nothing is only looked up.
func queued(n int, costs []float64, lookUp float64) job {
	return job{name: fmt.Sprintf("%d desks", n), items: len(costs), open: func() downstream {
		d := newDesks(n)
		return func(t *try) {
			if costs[t.item] == 0 {
				t.end(seconds(lookUp), nil)
			} else {
				t.end(d.book(t.now, costs[t.item]), nil)
			}
		}
	}}
}

// piped is a job whose items share a pipe, after a round trip.
func piped(name string, costs []float64, trip float64, speed func(n float64) float64) job {
	return job{name: name, items: len(costs), open: func() downstream {
		p := &pipe{speed: speed}
		return func(t *try) { t.after(seconds(trip), func() { p.send(t, costs[t.item]) }) }
	}}
}

func (w *world) transfers(arrange func([]float64) []float64) job {
	fills, mean := w.between(2, 80), w.between(0.05, 5)
	costs := arrange(w.costs(int(fills)+20, mean, w.between(0.7, 2)))
	return piped(fmt.Sprintf("%.0f fill the link", fills), costs, w.between(0.005, 0.15), func(n float64) float64 { return min(1, fills/n) })
}

// impatient is a job whose client gives up after a while, although the server goes on.
func (w *world) impatient(outcome error) job {
	n, mean := int(w.between(1, 24)), w.between(0.3, 10)
	costs, timeout := w.costs(n+10, mean, 0.25), seconds(mean*w.between(6, 40))
	j := job{name: fmt.Sprintf("%d desks, %.1f s each, timeout %v", n, mean, timeout.Round(time.Second)), items: len(costs), open: func() downstream {
		d := newDesks(n)
		return func(t *try) {
			if took := d.book(t.now, costs[t.item]); took > timeout {
				t.end(timeout, outcome)
			} else {
				t.end(took, nil)
			}
		}
	}}
	if errors.Is(outcome, errFailed) {
		j.mayLose = sizing.Wave + sizing.Wave/2
	}
	return j
}

// roomy is a job whose downstream takes any number at once. fate may end a try in its own way.
func roomy(name string, costs []float64, fate func() func(t *try) (ended bool)) job {
	return job{name: name, items: len(costs), open: func() downstream {
		ends := fate()
		return func(t *try) {
			if !ends(t) {
				t.end(seconds(costs[t.item]), nil)
			}
		}
	}}
}

// failing is a roomy job in which some items end in the given way at any load.
func failing(name string, costs []float64, bad func(item int) bool, took float64, outcome error) job {
	return roomy(name, costs, func() func(*try) bool {
		return func(t *try) bool {
			t.bad = bad(t.item)
			if t.bad {
				t.end(seconds(took), outcome)
			}
			return t.bad
		}
	})
}

// jobKinds makes jobs of ten to a hundred rounds.
var jobKinds = map[string]func(w *world) job{
	"calls with room": func(w *world) job {
		return queued(ceiling, w.costs(ceiling, w.between(0.03, 10), w.between(0.1, 1.2)), 0)
	},
	"calls that queue": func(w *world) job {
		return queued(w.capacity, w.costs(w.capacity, w.between(0.005, 10), w.between(0.1, 1.2)), 0)
	},
	"tasks of minutes": func(w *world) job {
		n := int(w.between(4, 257))
		return queued(n, w.costs(n, w.between(60, 900), w.between(0.1, 0.8)), 0)
	},
	"tenants in turn": func(w *world) job {
		n := int(w.between(4, 257))
		return queued(n, w.inRuns(w.costs(n, w.between(0.02, 2), 0.5), 1.5), 0)
	},
	"half done before": func(w *world) job {
		n := int(w.between(3, 200))
		costs := w.costs(n, w.between(0.05, 5), 0.6)
		return queued(n, append(make([]float64, int(float64(len(costs))*w.between(0.2, 3))), costs...), w.between(0.0002, 0.01))
	},
	"mostly cached": func(w *world) job {
		n, misses := int(w.between(3, 200)), w.between(0.05, 0.6)
		costs := w.costs(int(float64(n)/misses), w.between(0.05, 2), 0.5)
		for i := range costs {
			if w.Float64() > misses {
				costs[i] = 0
			}
		}
		return queued(n, costs, w.between(0.0005, 0.005))
	},
	"transfers": func(w *world) job { return w.transfers(func(c []float64) []float64 { return c }) },
	"transfers by size": func(w *world) job {
		return w.transfers(func(c []float64) []float64 {
			slices.Sort(c)
			if w.IntN(2) == 0 {
				slices.Reverse(c)
			}
			return c
		})
	},
	"transfers in folders": func(w *world) job { return w.transfers(func(c []float64) []float64 { return w.inRuns(c, 1.5) }) },
	"queries that thrash": func(w *world) job {
		peak := w.between(3, 120)
		costs := w.costs(int(5*peak), w.between(0.002, 0.5), w.between(0.2, 1))
		return piped(fmt.Sprintf("peak at %.0f", peak), costs, 0, func(n float64) float64 { return 1 / (1 + n/100 + n*n/(peak*peak)) })
	},
	"a disk": func(w *world) job {
		// It does best with a few readers. With more it seeks, and its speed falls to a floor.
		peak, floor, fall := math.Round(w.between(1, 8)), w.between(0.15, 0.7), w.between(0.7, 2)
		costs := w.costs(40, w.between(0.005, 0.5), w.between(0.2, 1))
		return piped(fmt.Sprintf("peak at %.0f, floor %.2f", peak, floor), costs, 0, func(n float64) float64 {
			return min(1, peak/n*(floor+(1-floor)*math.Pow(peak/n, fall)))
		})
	},
	"long tasks that slow each other": func(w *world) job {
		n := w.between(3, 40)
		return piped(fmt.Sprintf("%.0f at once", n), w.costs(int(3*n), w.between(2, 60), 0.2), 0, func(users float64) float64 {
			return min(1, n/users) / (1 + max(0, users-n)/(8*n))
		})
	},
	"cold connections": func(w *world) job {
		n, mean := int(w.between(3, 200)), w.between(0.005, 0.3)
		costs, dial := w.costs(3*n, mean, 0.4), mean*w.between(1, 12)
		return job{name: fmt.Sprintf("%d desks", n), items: len(costs), open: func() downstream {
			d, conns := newDesks(n), 0
			return func(t *try) {
				wait := 0.0
				if t.load > conns {
					conns, wait = t.load, dial
				}
				t.after(seconds(wait), func() { t.end(d.book(t.now, costs[t.item]), nil) })
			}
		}}
	},
	"idle gaps": func(w *world) job {
		n, mean := int(w.between(4, 257)), w.between(0.2, 3)
		j := queued(n, w.costs(n+30, mean, 0.4), 0)
		j.batch, j.gap = int(float64(n)*w.between(1, 8)), seconds(w.between(5, 3600))
		return j
	},
	"links": func(w *world) job {
		costs, dead, silent := w.costs(100, 0.6, 1), w.between(0.02, 0.4), w.between(0.002, 0.05)
		hosts := make([]float64, len(costs))
		for i := range hosts {
			hosts[i] = w.Float64()
			if i > 0 && w.IntN(4) > 0 {
				hosts[i] = hosts[i-1]
			}
		}
		return roomy(fmt.Sprintf("%.0f%% dead, %.1f%% silent", 100*dead, 100*silent), costs, func() func(*try) bool {
			return func(t *try) bool {
				t.bad = hosts[t.item] < dead+silent
				if hosts[t.item] < dead {
					t.end(20*time.Millisecond, errFailed)
				} else if t.bad {
					t.end(10*time.Second, errFailed)
				}
				return t.bad
			}
		})
	},
	"timeouts":         func(w *world) job { return w.impatient(errFailed) },
	"timeouts, marked": func(w *world) job { return w.impatient(errRefused) },
	"bursts of failures": func(w *world) job {
		// As the files of a folder that cannot be read: they fail at once, whatever the load.
		n, mean := int(w.between(4, 257)), w.between(0.02, 3)
		costs, quick := w.costs(2*n, mean, 0.5), seconds(mean*w.between(0.0005, 0.1))
		bad, length := make([]bool, len(costs)), w.between(10, float64(len(costs))/8)
		for range 1 + w.IntN(6) {
			from := w.IntN(len(bad))
			for i := from; i < min(from+int(length), len(bad)); i++ {
				bad[i] = true
			}
		}
		return job{name: fmt.Sprintf("%d desks, bursts of %.0f", n, length), items: len(costs), open: func() downstream {
			d := newDesks(n)
			return func(t *try) {
				t.bad = bad[t.item]
				if t.bad {
					t.end(quick, errFailed)
				} else {
					t.end(d.book(t.now, costs[t.item]), nil)
				}
			}
		}}
	},
	"a run of bad items": func(w *world) job {
		mean := w.between(0.1, 3)
		costs := w.costs(ceiling, mean, 0.6)
		from, n := w.IntN(2)*w.IntN(len(costs)/2), int(w.between(20, float64(len(costs)/3)))
		return failing(fmt.Sprintf("%d bad from %d", n, from), costs, func(i int) bool { return i >= from && i < from+n }, mean*w.between(0.02, 1), errFailed)
	},
}
