package sizing

import (
	"cmp"
	"fmt"
	"math"
	"time"
)

const (
	// rareShare is the share of tries that may be refused to find out whether a cap has risen.
	rareShare = 0.03
	// firstStrays is the share of tries that is taken to be refused at any load, until the evidence comes in.
	// headroom times that share is tolerated, up to mostTolerated.
	firstStrays, headroom, mostTolerated = 0.27, 1.4, 0.92
	// The belief in strays fades over firstFade rounds of tries. Each time that it proves right, that doubles, up to lastFade.
	firstFade, lastFade = 4, 64
	// fewStrays is how many refusals may come together by chance.
	fewStrays = 3
	// A window under freeShare of its level has cost something. A cap has brought it there if more than sharpShare
	// of the tries were refused on its way down, or sharpRun in a row: chance gives that once in 64 even at one in two.
	freeShare, sharpShare, sharpRun = 0.75, 0.62, 6
	// paceStep is the ratio between two windows that are under one.
	paceStep = 0.85
	// pacedTrial is how many successes it takes to tell whether a slower pace has made them rarer.
	pacedTrial = 8
	// The window climbs once more as fast after each quickening successes without a cut.
	quickening = 48
	// A pause must be earned back pauseWorth times, or for longestHold, before the next is risked.
	pauseWorth, longestHold = 30, time.Minute
	// longestGap is the slowest pace. A slower downstream is probed.
	longestGap = 10 * time.Second
)

// A throttle keeps refusals rare, for as long as that costs nothing.
//
// Each start earns a little credit, and each refusal costs one. Without credit a refusal takes one
// place from the window, which leaves just the tries that were accepted. Credit to spare adds one.
// So under a cap, on the tries at once or on their rate, the window comes to rest at what the
// downstream takes. If refusals come at any load it keeps sinking. That is not free, so it is
// restored, and those refusals are tolerated as strays. The tolerance fades, and is put to the test again.
type throttle struct {
	window float64 // whole places or, under one, the share of the time that one try runs; 0: no bound
	level  float64 // the window that the downstream has been seen to fill
	peak   float64 // the level before a sharp fall, which may have been a short outage
	credit float64
	strays float64 // the share of tries that is refused at any load
	fade   float64 // rounds

	// These tell how the window has left its level.
	refusals, leftOut float64
	first, last       uint64 // the numbers of those tries
	runFrom           uint64 // the number of the first of the next
	run               int    // refusals since a try was taken
	costly            bool   // the last cut was for a refusal that came late, asked for a pause, or lost its item

	spaced         bool // a load that the downstream has taken has been refused
	lenient, blunt bool // strays have proved to be costly too, or to be as many as under a cap

	uncut, taken float64       // successes since the last cut, and since the last outage
	hold, cut    time.Duration // the window does not climb before the one, and last fell at the other

	paced              int // successes since pacedAt
	pacedAt, pacedTook time.Duration
}

func newThrottle(inFlight int, taken float64) *throttle {
	h := &throttle{strays: firstStrays, fade: firstFade, taken: taken, uncut: 1}
	h.credit = h.fullCredit(inFlight)
	return h
}

func (h *throttle) bound() int {
	if h == nil || h.window == 0 {
		return unbounded
	}
	return int(math.Ceil(h.window))
}

func (h *throttle) allow(limit int) {
	if h.bound() < limit {
		h.window = float64(limit)
	}
}

func (h *throttle) gap(usual time.Duration) time.Duration {
	switch {
	case h == nil || h.window == 0:
	case h.window != math.Floor(h.window):
		return min(time.Duration(float64(usual)/h.window), longestGap)
	case h.spaced: // A cap on the rate may allow no burst.
		return time.Duration(freeShare * float64(usual) / h.window)
	}
	return 0
}

func (h *throttle) tolerated() float64 { return min(rareShare+headroom*h.strays, mostTolerated) }

// fullCredit covers the strays of one round.
func (h *throttle) fullCredit(inFlight int) float64 {
	full := headroom * h.strays * float64(4*fewStrays+inFlight)
	if h.window == 0 {
		full += fewStrays
	}
	return full
}

func (h *throttle) start(now time.Duration, inFlight int, usual time.Duration) {
	if h.window > float64(2*inFlight+Wave) && h.uncut > h.window || now > max(h.hold, h.cut)+longestHold+lastFade*usual {
		h.window = 0 // It is far from the cap that it found, or that was long ago.
	}
	h.credit = min(h.credit+h.tolerated(), h.fullCredit(inFlight)+2)
}

func (h *throttle) refuse(now time.Duration, t Ticket, res Result, usual time.Duration) {
	if res.First {
		h.run, h.runFrom, h.peak = 0, t.number, (h.peak+h.level)/2
	}
	climbed := res.Probing && h.window > math.Ceil(h.level)
	if res.OfItem && res.Pause == 0 && !climbed || res.Probing && res.InFlight == 1 {
		h.credit, h.leftOut, h.runFrom = h.credit-h.tolerated(), h.leftOut+1, h.runFrom+1 // It says more of the item or of an outage than of the load.
		return
	}
	costly := res.Lost || res.Pause > 0 || usual > 0 && now-t.Start > 2*usual
	h.run++
	unbroken := res.Probing && t.number <= h.runFrom+uint64(h.run+h.run/4)
	sharp := float64(h.run) >= sharpRun*(1+2*h.strays) && (unbroken || costly) && !h.blunt
	if sharp {
		h.strays, h.credit = h.strays*freeShare, 0
	}
	if h.refusals == 0 {
		h.first, h.leftOut = t.number, 0
	}
	h.first, h.last, h.refusals = min(h.first, t.number), max(h.last, t.number), h.refusals+1
	if h.credit >= 1 && (!costly || h.lenient) {
		h.credit--
		if h.window == 0 || h.window >= h.level {
			h.refusals = 0
		}
		return
	}
	load := float64(t.met(res))
	if h.window == 0 && res.Pause > 0 && (h.cut == 0 || now > h.cut+res.Pause+longestHold) {
		h.cut = now + 1 // One alone may have had nothing to do with the load.
		return
	}
	if h.window == 0 {
		h.peak, load = min(load, h.taken), max(load-float64(h.run-1), float64(res.InFlight))
		h.window, h.level = load, load
	}
	h.spaced = h.spaced || h.uncut > 0 && h.cut > 0 && load <= h.level && !costly
	switch whole := min(math.Ceil(h.window), load); {
	case whole > 1 && (sharp || costly || whole*(1-paceStep) >= 1):
		h.window = whole - 1
	case h.window > 1 || h.uncut > 0 && res.Pressed && h.gap(usual) < longestGap:
		h.window = max(h.window*paceStep, math.Ceil(h.window)-1)
	}
	if res.Pause > 0 && !h.lenient {
		h.hold = now + res.Pause + pauseWorth*min(res.Pause, longestHold/pauseWorth)
	}
	if res.Lost && !h.lenient {
		h.credit = -fewStrays // The next step, which will lose another, must be earned.
	}
	if sharp {
		h.level, h.refusals = min(h.level, h.window), 0
	}
	if costly {
		h.peak = h.level
	}
	h.cut, h.uncut, h.costly = now, 0, costly
	if h.fade == firstFade || h.window >= h.level*paceStep && h.window+1 > h.level { // So far, slowing down has been free.
		h.strays *= 1 - (1-freeShare)*math.Sqrt(firstFade/h.fade)
		h.credit = min(h.credit, h.fullCredit(res.InFlight))
	}
}

func (h *throttle) succeed(now time.Duration, res Result) {
	n := float64(res.Tries)
	rounds := n / float64(pacedTrial+res.InFlight) // A few tries show too little, even if they are a whole round.
	h.strays *= max(0, 1-rounds/h.fade)
	h.taken, h.blunt = h.taken+n, h.blunt && h.strays > firstStrays/2
	if h.window == 0 || res.Probing {
		return
	}
	h.uncut += n
	h.checkPace(now, res)
	if !res.Refusing {
		h.checkLevel(now, res, rounds)
	}
	if now < h.hold {
		h.uncut = 1
		return
	}
	h.credit += n * rareShare * min(h.uncut/quickening, lastFade)
	if max(h.window, h.level+1)+1 <= h.peak && !res.Refusing {
		h.window++
	}
	for ; h.credit >= h.fullCredit(res.InFlight)+1; h.credit-- {
		h.window = min(h.window/paceStep, math.Floor(h.window)+1)
	}
}

// checkLevel decides why the window has left its level, once it is far below.
func (h *throttle) checkLevel(now time.Duration, res Result, rounds float64) {
	share := h.refusals / (max(h.refusals, float64(h.last-h.first+1)-h.leftOut) + fewStrays)
	switch {
	case h.window >= h.level:
		h.level += (h.window - h.level) * min(1, rounds/firstFade)
	case h.costly && h.hold > h.cut && now >= h.hold: // No other pause has come.
		h.level, h.peak = h.window, h.window
	case h.window >= freeShare*h.level:
		return
	case !h.blunt && share > sharpShare:
		h.level, h.strays = h.window, h.strays/2
	case h.costly && 2*h.window >= h.level: // It is worth more to be rid of those.
		return
	default:
		h.window, h.level = whole(h.level), max(h.window, freeShare*h.level)
		h.tolerate(share*h.refusals/(h.refusals+2), res)
	}
	h.refusals, h.peak = 0, max(h.peak, h.level)
}

// checkPace notices strays that are too many to be told from a cap. Under a cap, a slower pace makes successes no rarer.
func (h *throttle) checkPace(now time.Duration, res Result) {
	h.paced++
	switch took := now - h.pacedAt; {
	case h.window >= 1 || !res.Pressed:
		h.pacedTook = 0
	case h.paced < pacedTrial:
		return
	case h.pacedTook == 0:
		h.pacedTook = took
	case took > 2*h.pacedTook:
		h.window, h.level, h.blunt = 1, 1, true
		h.tolerate(sharpShare, res)
	}
	h.paced, h.pacedAt = 0, now
}

func (h *throttle) tolerate(share float64, res Result) {
	h.strays, h.fade, h.lenient, h.hold = max(share, h.strays), min(2*h.fade, lastFade), h.costly, 0
	h.credit = h.fullCredit(res.InFlight)
}

// outage takes back the cuts that led up to a time in which the downstream takes nothing, but for one.
func (h *throttle) outage(now, usual time.Duration) {
	if h.taken == 0 || h.blunt || h.window == 0 && h.taken > fewStrays {
		h.taken = 0
		return
	}
	h.level, h.cut = min(cmp.Or(h.peak, h.taken), h.taken), now
	if h.gap(usual) < longestGap {
		h.level *= paceStep
	}
	h.window, h.peak, h.refusals, h.taken = whole(h.level), h.level, 0, 0
}

// whole rounds a window of one or more to whole places.
func whole(window float64) float64 {
	if window < 1 {
		return window
	}
	return math.Round(window)
}

func (h *throttle) reason(usual time.Duration) string {
	takes := fmt.Sprintf("%d at once", h.bound())
	if gap := h.gap(usual); gap > time.Second && h.window < 1 {
		takes = fmt.Sprintf("%.0f a minute", 1/gap.Minutes())
	} else if gap > 0 && h.window < 1 {
		takes = fmt.Sprintf("%.0f a second", 1/gap.Seconds())
	}
	return "the downstream takes about " + takes + ", and refuses more"
}
