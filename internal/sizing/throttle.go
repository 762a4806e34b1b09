package sizing

import (
	"cmp"
	"fmt"
	"math"
	"time"
)

const (
	// longRun is how many refusals in a row show a cap. Chance gives that once in 512, even at one in two.
	longRun = 9
	// Strays may make a run that costs a place after chanceShare of the successes. With less, limiters
	// that share a cap would outbid each other in what they put up with. No run needs to pass longestRun.
	chanceShare, longestRun = 0.03, 64
	// Limiters that share a cap see few refusals at times: under quietShare of a trial, or calmShare lately.
	// Where that has never been so, nobody is outbid, and runs may be as rare as sureShare.
	quietShare, calmShare, sureShare = 0.2, 0.3, 0.002
	// The belief in strays is put to the test after firstTrust rounds. A test costs about half a round,
	// so each one that it passes doubles that, up to lastTrust.
	firstTrust, lastTrust = 4, 64

	// A trial lasts a round, and for so many accepted tries that their rate is known to about a quarter.
	trialTries = 14
	// Slowing down was free if the rate has kept freeShare, and was not if it is under dearShare. In between, the
	// trial is repeated. The window stays above floorShare of its level meanwhile: low enough to tell, and no lower.
	freeShare, dearShare, floorShare = 0.9, 0.8, 0.65
	// Nor do outages take a pace under paceFloor of its level. It is lower, since a pace may have far to go.
	paceFloor = 0.25
	// A trial with more than capShare refused has met a cap, whatever its rate.
	capShare = 0.6
	// A trial has this weight in the level. A burst that a quota allows must not pass for its rate.
	trialWeight = 0.25

	// Under a cap, each step up costs a refusal. A success earns rareShare of a step, and a round earns roundShare
	// more, so that a limiter with a small part of a shared cap gains on the others.
	rareShare, roundShare = 0.03, 0.05
	// A step that will cost a whole run takes stepsForRun more for each refusal. Not a whole one, since strays cut too.
	stepsForRun = 0.25
	// The window climbs once more as fast after each quickRounds rounds or quickTries successes without a cut.
	quickRounds, quickTries = 8, 48
	// paceStep is the ratio between two small windows, for which a whole place is too coarse a step.
	paceStep = 0.85
	// Spaced starts are spacing of the even gap apart, so that a place that is freed late can catch up.
	spacing = 0.75
	// A pause must be earned back pauseWorth times, or for longestHold, before the next is risked.
	pauseWorth, longestHold = 30, time.Minute
	// longestGap is the slowest pace. A slower downstream is probed.
	longestGap = 10 * time.Second
)

// A throttle keeps refusals rare, for as long as that costs nothing.
//
// A refusal takes one place from the window, which leaves just the tries that were accepted, and successes
// slowly add places. So under a cap, on the tries at once or on their rate, the window comes to rest at what the
// downstream takes. Strays, which are refused at any load, would make it sink for ever. Hence it has two states:
//
//	strict    Every refusal takes a place. If a trial shows that the accepted rate has sunk
//	          with the window, there are strays: the window goes back, and the throttle is tolerant.
//	tolerant  Only a run of refusals that is too long for chance takes places. After some
//	          rounds it is strict again, to see whether the strays are still there.
//
// It starts tolerant, until the first long run. Runs are counted in the order in which the tries started.
type throttle struct {
	window float64 // whole places or, under one, the share of the time that one try runs; 0: no bound
	spaced bool    // a load that the downstream had taken has been refused, so it may cap the rate
	marks  [8 * longestRun]mark

	run     int     // so many refusals in a row take a place; 1: strict
	proofs  int     // of strays, since being strict was last free
	trust   float64 // the rounds until the next test
	lenient bool    // the strays were costly ones, so their cost is no sign of a cap

	trial       trial
	share       float64 // of tries that were refused, lately
	quiet       bool    // that has been low
	level, rate float64 // the window, and the tries accepted in a second, as of the trials in which slowing down was free

	uncut, steps float64       // successes since the last cut, and the steps up that they have earned
	hold, cut    time.Duration // the window does not climb before the one, and last fell at the other

	before, drained float64       // the window as the last run began, and the successes during that run
	taken           float64       // successes since the last outage
	down            time.Duration // when that began
	streak          int           // refusals since the last success
	pressed         bool          // items waited during the last success
}

// A trial lasts from one refusal to another. A quota is used up at both, so the rate between them is its true rate.
type trial struct {
	from                        Ticket
	refused, unclear, succeeded float64
}

// A mark is what is known of a recent try.
type mark uint8

const (
	accepted mark = iota // or still under way
	refused
	unclear // its refusal says more of the item or of an outage than of the load
)

func newThrottle(taken float64) *throttle {
	return &throttle{run: longRun, trust: firstTrust, share: 0.5, taken: taken, uncut: 1}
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
	case h.spaced:
		return time.Duration(spacing * float64(usual) / h.window)
	}
	return 0
}

func (h *throttle) mark(number uint64) *mark { return &h.marks[number%uint64(len(h.marks))] }

// runAround is the length of the run of refusals that the try with this number is part of.
func (h *throttle) runAround(number uint64) int {
	run := 1
	for _, step := range [...]int{-1, 1} {
		for i := 1; i <= longestRun && *h.mark(number + uint64(i*step)) != accepted; i++ {
			if *h.mark(number + uint64(i*step)) == refused {
				run++
			}
		}
	}
	return run
}

func (h *throttle) start(now time.Duration, t Ticket, usual time.Duration) {
	*h.mark(t.number) = accepted
	far := h.window > float64(2*t.load+Wave) && h.uncut > h.window
	if far || h.window > 0 && now > max(h.hold, h.cut)+longestHold+lastTrust*usual {
		*h = *newThrottle(h.taken) // The cap that it found is far off, or was found long ago.
	}
}

func (h *throttle) refuse(now time.Duration, t Ticket, res Result, usual time.Duration) {
	load := float64(t.met(res))
	h.streak++
	if *h.mark(t.number - 1) == accepted && *h.mark(t.number + 1) == accepted {
		h.before, h.drained = cmp.Or(h.window, load), 0
	}
	if res.OfItem && res.Pause == 0 || res.Probing && res.InFlight == 1 {
		*h.mark(t.number), h.trial.unclear = unclear, h.trial.unclear+1
		return
	}
	*h.mark(t.number), h.trial.refused = refused, h.trial.refused+1
	if h.window == 0 && res.Pause > 0 && (h.cut == 0 || now > h.cut+res.Pause+longestHold) {
		h.cut = now + 1 // One alone may have had nothing to do with the load.
		return
	}
	costly := res.Lost || res.Pause > 0 || usual > 0 && now-t.Start > 2*usual
	h.endTrial(t, res, usual, costly)
	run := h.runAround(t.number)
	long := run >= max(h.run, longRun)
	switch {
	case h.run == 1:
	case long && h.proofs == 0 || costly && !h.lenient:
		h.run, h.rate, h.trial = 1, 0, trial{from: t}
	case h.trust <= 0 && h.rate > 0:
		h.run = 1
	case run < h.run:
		return
	}
	h.window = cmp.Or(h.window, load)
	if !long && !costly && h.window <= floorShare*h.level {
		return
	}
	h.spaced = h.spaced || h.run == 1 && !costly && h.uncut > 0 && h.cut > 0 && load < math.Round(h.level)
	h.lower(now, res, load, usual, costly)
	if long && h.window >= 1 || (long || costly) && h.rate == 0 {
		h.level = h.window
	}
}

// lower takes a place, or a part of one, and sets what the next step up will take.
func (h *throttle) lower(now time.Duration, res Result, load float64, usual time.Duration, costly bool) {
	switch places := min(math.Ceil(h.window), load); {
	case places > 1 && (h.uncut == 0 || costly || places*(1-paceStep) >= 1):
		h.window = places - 1
	case h.window > 1 || h.uncut > 0 && res.Pressed && h.gap(usual) < longestGap:
		h.window = max(h.window*paceStep, math.Ceil(h.window)-1)
	}
	h.cut, h.uncut, h.steps = now, 0, -stepsForRun*float64(h.run-1)
	if res.Lost && !h.lenient {
		h.steps = -fewStrays // It will lose another item.
	}
	if res.Pause > 0 && !h.lenient {
		h.hold = now + res.Pause + pauseWorth*min(res.Pause, longestHold/pauseWorth)
	}
}

// endTrial decides whether slowing down has been free, if the trial has lasted long enough by the refusal of t.
func (h *throttle) endTrial(t Ticket, res Result, usual time.Duration, costly bool) {
	from, refusals := h.trial.from, h.trial.refused
	tries, took := float64(t.number)-float64(from.number), t.Start-from.Start
	taken := tries - refusals - h.trial.unclear
	if from.number == 0 {
		h.trial = trial{from: t}
		return
	}
	if min(taken, 2*h.trial.succeeded) < trialTries || took < usual { // Tries that are under way may yet be refused.
		return
	}
	h.trial = trial{from: t}
	h.share += trialWeight * (1 - taken/tries - h.share)
	h.quiet = h.quiet || h.share < calmShare || 1-taken/tries < quietShare
	rate, clearShare, window := taken/took.Seconds(), refusals/(refusals+taken), cmp.Or(h.window, float64(t.met(res)))
	switch {
	case h.rate == 0 || !res.Pressed || h.window == 0:
		h.level, h.rate = window, rate
	case window >= h.level:
		h.level, h.rate = h.level+trialWeight*(window-h.level), h.rate+trialWeight*(rate-h.rate)
		if h.run == 1 {
			h.proofs = 0
		}
	case rate >= freeShare*h.rate || clearShare > capShare && window >= 1:
		h.level, h.rate = window, h.rate+trialWeight*max(0, rate-h.rate)
	case rate >= dearShare*h.rate || window >= dearShare*h.level:
	case h.quiet && h.run > 1 && h.proofs > 0: // What it has put up with may have brought on more, so the share proves nothing.
		h.window = whole(h.level)
	default:
		h.tolerate(clearShare, costly)
	}
}

// tolerate restores the window, and puts up with strays that are about this share of the tries.
func (h *throttle) tolerate(share float64, costly bool) {
	run := math.Log(chanceShare) / math.Log(share)
	if !h.quiet {
		run = math.Log(sureShare) / math.Log(h.share)
	}
	h.run = int(min(max(2, math.Ceil(run)), longestRun))
	h.window, h.hold, h.lenient, h.spaced = whole(h.level), 0, costly, false
	if h.window < 1 { // Strays may have drawn the level down too, and a slow pace makes every trial long.
		h.window = min(1, math.Ldexp(h.window, h.proofs))
	}
	h.proofs++
	h.trust = min(math.Ldexp(firstTrust, h.proofs), lastTrust)
}

func (h *throttle) succeed(now time.Duration, res Result) {
	n := float64(res.Tries)
	h.taken, h.pressed, h.streak = h.taken+n, res.Pressed, 0
	h.trial.succeeded += n
	h.trust -= n / float64(trialTries+res.InFlight)
	switch {
	case h.window == 0:
		return
	case res.Refusing:
		h.drained += n
	case h.drained >= longRun: // An outage was over before all tries had ended.
		h.window, h.drained = max(h.window, whole(h.before*paceStep)), 0
	}
	if res.Probing {
		return
	}
	if now < h.hold {
		h.uncut = 1
		return
	}
	h.uncut += n
	quick := 1 + h.uncut/min(quickRounds*(1+h.window), quickTries)
	for h.steps += n * min(1, quick*(rareShare+roundShare/max(1, h.window))); h.steps >= 1; h.steps-- {
		h.window = min(h.window/paceStep, math.Floor(h.window)+1)
	}
}

// outage takes back the cuts that led up to a time in which the downstream takes nothing, but for one.
func (h *throttle) outage(now, usual time.Duration) {
	if h.taken == 0 || h.streak < longRun*h.proofs { // Strays may come so many in a row.
		return
	}
	taken, since := h.taken, min(now-h.down, longestGap)
	h.taken, h.down = 0, now
	if !h.pressed { // Its users ask for little, and a slower pace would only make them wait.
		if h.window > 0 {
			h.window = max(h.window, h.before)
		}
		return
	}
	h.window, h.cut = min(h.before, taken), now
	if taken == 1 && h.before <= 1 { // It takes one try in so long, so twice that pace is plenty.
		h.window = min(h.window, 2*usual.Seconds()/since.Seconds())
	}
	if h.gap(usual) < longestGap {
		h.window = whole(h.window * paceStep)
	}
	if h.rate > 0 {
		h.window = max(h.window, paceFloor*min(h.level, 1))
	}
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

// Untimed is t without what its time would have told.
func (t Ticket) Untimed() Ticket { return Ticket{Start: t.Start, number: t.number} }
