package sizing

import (
	"testing"
	"time"
)

func TestMemoryBoundsOnlyWhatTheTriesHold(t *testing.T) {
	const limit = 1000
	for name, tt := range map[string]struct {
		live        func(step, load int) int
		least, most int
	}{
		"tries hold it":            {func(_, load int) int { return 50 + 10*load }, 60, 70},
		"a cache holds it":         {func(int, int) int { return 830 }, simCeiling, simCeiling},
		"a cache fills meanwhile":  {func(step, _ int) int { return min(50+100*step, 830) }, simCeiling, simCeiling},
		"it grows around one try":  {func(step, _ int) int { return 10 + 440*min(step, 1) }, simCeiling, simCeiling},
		"tries come to hold it":    {func(step, load int) int { return 50 + min(step/10, 1)*10*load }, 50, 70},
		"tries hold it for a time": {func(step, load int) int { return 50 + (1-min(step/10, 1))*10*load }, simCeiling, simCeiling},
	} {
		var m memory
		load := 1
		for step := range 60 {
			m.see(time.Duration(step)*time.Second, Sight{MemoryLimit: limit, Live: float64(tt.live(step, load)), Collections: uint64(step)}, load, ms)
			if step > 0 {
				load = min(2*load, m.bound(), simCeiling)
			}
		}
		if load < tt.least || load > tt.most {
			t.Errorf("%s: %d run at once, want %d to %d", name, load, tt.least, tt.most)
		}
	}
}

func TestProcessorsBoundOnlyTriesThatCompute(t *testing.T) {
	for name, tt := range map[string]struct {
		sight func(tries int) Sight
		use   float64 // of all processors
		waits bool
	}{
		"computing":                                  {func(n int) Sight { return Sight{Busy: n} }, 1, false},
		"computing beside others":                    {func(n int) Sight { return Sight{Busy: n + 5} }, 1, false},
		"waiting for the collector":                  {func(int) Sight { return Sight{Collecting: true} }, 1, false},
		"computing in C":                             {func(n int) Sight { return Sight{Outside: n} }, 1, false},
		"computing on a tenth of a core":             {func(n int) Sight { return Sight{Busy: n} }, 0.05, false},
		"waiting, with a wrong hint of a collection": {func(int) Sight { return Sight{Collecting: true} }, 0.05, true},
		"waiting in a system call":                   {func(n int) Sight { return Sight{Outside: n} }, 0.05, true},
		"waiting":                                    {func(int) Sight { return Sight{} }, 0.05, true},
		"waiting while others compute":               {func(int) Sight { return Sight{Busy: 5} }, 1, true},
		"computing on a crowded system":              {func(n int) Sight { return Sight{Busy: n} }, 0.4, false},
	} {
		var r Rule
		r.Init(1, simCeiling, simProcs)
		for now := time.Duration(0); now < time.Second; now += sightEvery {
			s := tt.sight(r.Limit())
			s.Procs, s.CPU = simProcs, time.Duration(float64(now)*simProcs*tt.use)
			r.See(now, s, r.Limit())
		}
		if r.Cold() == tt.waits || tt.waits && r.Limit() != Wave {
			t.Errorf("%s: the limit is %d: %s", name, r.Limit(), r.Reason())
		}
	}
}

func TestAStallWhileTriesWaitAddsNoPlaceForTriesThatCompute(t *testing.T) {
	var r Rule
	r.Init(1, simCeiling, simProcs)
	r.Blocked(0)
	r.Stalled(2*stallAfter, 1)
	for now := 2 * stallAfter; now < 10*time.Second; now += sightEvery {
		r.See(now, Sight{Procs: simProcs, Busy: r.Limit(), CPU: simProcs * now}, r.Limit())
	}
	if r.Limit() > simProcs+1 {
		t.Errorf("the limit is %d", r.Limit())
	}
}

func TestTriesInLineForAProcessorAreTrimmedOff(t *testing.T) {
	for name, tt := range map[string]struct {
		busy        func(tries int) int
		together    bool // all tries end between two sights
		least, most int  // the mean limit
	}{
		"a short wait, then computing":                               {func(n int) int { return n - 1 }, false, simProcs, 4 * simProcs},
		"computing, with no hint of a collection that holds up some": {func(n int) int { return n - n/4 }, false, simProcs, 4 * simProcs},
		"waiting while others compute":                               {func(int) int { return 25 }, false, Wave - 2, Wave},
		"waiting, and all waking together":                           {func(n int) int { return n - 1 }, true, Wave, Wave},
	} {
		const sights = 500
		d, sum := waiting(), 0
		for range sights {
			d.now += sightEvery
			d.processors.watch.ended++
			if tt.together {
				d.processors.watch.ended += d.Limit()
			}
			d.See(d.now, Sight{Procs: simProcs, Busy: tt.busy(d.Limit()), CPU: simProcs * d.now}, d.Limit())
			sum += d.Limit()
		}
		if mean := sum / sights; mean < tt.least || mean > tt.most {
			t.Errorf("%s: the mean limit is %d, want %d to %d", name, mean, tt.least, tt.most)
		}
		d.See(d.now+sightEvery, Sight{Procs: simProcs}, d.Limit())
		d.Blocked(d.now)
		if d.Limit() != Wave {
			t.Errorf("%s: once the processors are idle, the limit is %d", name, d.Limit())
		}
	}
}

func TestFirstWaveStopsWhereItWouldNotFit(t *testing.T) {
	const limit = 1000
	for name, tt := range map[string]struct {
		base, each  float64
		least, most int
	}{
		"heavy tries":              {10, 60, 10, 15},
		"heavy tries, and a cache": {400, 30, 9, 15},
		"light tries":              {10, 0.01, Wave, Wave},
		"light tries, and a cache": {830, 0.01, Wave, Wave},
	} {
		d := new(driver)
		d.Init(1, simCeiling, simProcs)
		sight := func() Sight {
			return Sight{Procs: simProcs, MemoryLimit: limit, Live: tt.base, Heap: tt.base + tt.each*float64(d.Limit())}
		}
		d.SeeBlocked(0, sight(), d.Limit())
		for range 8 {
			d.now += sightEvery
			d.See(d.now, sight(), d.Limit())
		}
		if d.Limit() < tt.least || d.Limit() > tt.most {
			t.Errorf("%s: the limit is %d, want %d to %d", name, d.Limit(), tt.least, tt.most)
		}
	}
}

func TestFirstWaveIsNotHeldBackLongAfter(t *testing.T) {
	d, cache := new(driver), Sight{Procs: simProcs, MemoryLimit: 1000, Live: 830, Heap: 830}
	d.Init(1, simCeiling, simProcs)
	d.SeeBlocked(0, cache, simProcs)
	d.See(time.Minute, cache, simProcs)
	if d.Limit() != Wave {
		t.Errorf("the limit is %d: %s", d.Limit(), d.Reason())
	}
}
