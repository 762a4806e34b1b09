package sizing

import (
	"cmp"
	"math"
	"time"
)

const (
	// keptBins is the most bins that wait for their slow tries: about eight rounds.
	keptBins = 16
	// fewestTries is the size of the smallest bin, unless the load changes.
	fewestTries = 6
	// oldestAge is the most, in mean latencies, that the age of the tries in flight counts for.
	oldestAge = 16
	// curveError is the share of a change of the load by which any curve may be off.
	curveError = 0.15
	// largeMove is a change of the load that needs a new bin.
	largeMove = 1.5
	// The mean latency rests on about meanTries tries. The spread keeps the share spreadKept at each bin.
	meanTries, spreadKept = 32, 0.9
	// The first bins are kept until the spread rests on knownSpread tries, or until there are earlyKept.
	knownSpread, earlyKept = 20, 12
	// smallMove is a change of the limit, as by a few single steps, that needs no new bin.
	smallMove = 1.1
	// shortestBin is two of a scheduler's time slices. Within one, latencies are not independent.
	shortestBin = 20 * time.Millisecond
)

// powers are those to which a bin may raise its latencies before it takes their mean.
var powers = [...]float64{0.5, 1, 2, 4}

// A bin is about half a round of tries that started one after another, at about the same
// load. Grouping tries by their start keeps one limit's slow tail out of the next.
type bin struct {
	began      time.Duration
	ordinal    int     // among those since waking
	misfit     float64 // the variance that the change of load since the last bin adds, as no curve is exact
	limit      int32
	firstLoad  int32
	bursts     bool // it has quick tries that were timed together
	slack      bool // no item waited as it began
	tries      float64
	cold       float64 // those of them that took the load to a new height
	startLoads float64 // the sum over them of the load at the start

	open            float64 // those still running
	openStarts      float64 // the sum of their starts, in seconds since began
	openAreas       float64 // and of bins.area at those times
	mass, lightness float64 // and of Ticket.mass, and of that times Ticket.lightness

	ended, lifeLoads float64                  // the others that count, and the sum of the mean load that each met
	successes        float64                  // those among them that succeeded
	sums             [len(powers) + 1]float64 // of the successes' latencies to each power, and to the eighth
	wasted           [len(powers)]float64     // likewise for slow failures
}

// bins is the latest bins, oldest first.
type bins struct {
	list  []bin
	first uint32 // the number of list[0]

	load, peak int
	slack      bool // no item waited during the last try
	seen       time.Duration
	area       float64 // the integral of the load up to seen, in seconds

	spread spread  // of the bins that have been dropped, fading
	mean   float64 // of the latest latencies that count
	latest float64 // the last latency that a bin showed with most of its tries ended
}

func (bs *bins) advance(now time.Duration, load int) {
	bs.area += float64(bs.load) * (now - bs.seen).Seconds()
	bs.seen, bs.load = now, load
}

func (bs *bins) start(now time.Duration, t *Ticket, limit int, shortest time.Duration) {
	bs.advance(now, int(t.load))
	b, load := &bs.list[len(bs.list)-1], float64(t.load)
	full := b.tries >= max(fewestTries, load/2) && now-b.began >= shortest && (now-b.began).Seconds() >= bs.age(now)
	// The first wave is cut into bins however quickly it leaves: it spans many loads.
	wave := bs.spread.n == 0 && len(bs.list) < keptBins/2
	moved := apart(load, float64(b.firstLoad)) > largeMove && (wave || now-b.began >= shortest/8)
	if (full || moved || apart(float64(b.limit), float64(limit)) > smallMove && b.tries >= 2) && len(bs.list) < 2*keptBins {
		step := curveError * math.Log(load*b.tries/max(b.startLoads, 1e-9))
		bs.list = append(bs.list, bin{began: now, ordinal: b.ordinal + 1, misfit: min(step*step, 1), limit: int32(limit), firstLoad: t.load, slack: bs.slack})
		b = &bs.list[len(bs.list)-1]
	}
	b.tries++
	if bs.load > bs.peak {
		bs.peak = bs.load
		b.cold++
	}
	b.startLoads += load
	b.open++
	b.mass, b.lightness = b.mass+1, b.lightness+1
	b.openStarts += (now - b.began).Seconds()
	b.openAreas += bs.area
	t.bin, t.area = bs.first+uint32(len(bs.list)-1), bs.area
}

// finish files the end of a try. A slow error is a try that took at least that long and
// brought nothing. A quick one says nothing about latency.
func (bs *bins) finish(now time.Duration, t Ticket, res Result, slow bool) {
	bs.advance(now, res.InFlight-1)
	if res.Outcome != Void {
		bs.slack = !res.Pressed
	}
	i := t.bin - bs.first
	if i >= uint32(len(bs.list)) {
		return
	}
	b := &bs.list[i]
	b.open, b.bursts = b.open-1, b.bursts || res.Tries > 1
	b.mass, b.lightness = b.mass-t.mass, b.lightness-t.mass*t.lightness
	b.openStarts -= max(t.Start-b.began, 0).Seconds()
	b.openAreas -= t.area
	sums := b.sums[:]
	switch {
	case res.Outcome == Success:
		b.successes += t.mass
	case res.Outcome == Void || !slow:
		return
	default:
		sums = b.wasted[:]
	}
	took := max(now-t.Start, 1).Seconds()
	bs.mean = cmp.Or(bs.mean, took)
	bs.mean += (took - bs.mean) / meanTries
	b.ended += t.mass
	b.lifeLoads += t.mass * max(1, (bs.area-t.area)/took)
	x := math.Sqrt(took * t.lightness / float64(res.Tries))
	for k := range sums {
		sums[k] += t.mass * x
		x *= x
	}
}

// age is the mean age of the tries in flight, which is about half a round. It is
// capped, so that tries that never end, such as streams, hold up no decision.
func (bs *bins) age(now time.Duration) float64 {
	open, ages := 1e-9, 0.0
	for i := range bs.list {
		b := &bs.list[i]
		open, ages = open+b.open, ages+b.open*(now-b.began).Seconds()-b.openStarts
	}
	if bs.mean > 0 {
		return min(ages/open, oldestAge*bs.mean)
	}
	return ages / open
}

// ripe reports whether the oldest bin has no more to show, or cannot be waited for.
func (bs *bins) ripe() bool {
	n := len(bs.list)
	return n > keptBins || n > 1 && bs.list[0].open == 0 && (bs.spread.n > knownSpread || n > earlyKept)
}

func (bs *bins) drop() {
	bs.spread.add(&bs.list[0], spreadKept)
	bs.list = bs.list[:copy(bs.list, bs.list[1:])]
	bs.first++
}

// apart is the ratio of the greater number to the lesser.
func apart(a, b float64) float64 { return max(a/b, b/a) }
