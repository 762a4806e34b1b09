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
	// Once there are strays, a run must be so long that chance gives it after sureShare of the successes. But limiters that
	// share a cap would then outbid each other in what they put up with. They have quiet times, with under quietShare of
	// the tries refused, and after one of those chanceShare is enough. No run needs to pass longestRun.
	sureShare, chanceShare, quietShare, longestRun = 0.002, 0.03, 0.2, 64
	// The belief in strays is put to the test after firstTrust rounds. A test costs about half a round,
	// so each one that it passes doubles that, up to lastTrust.
	firstTrust, lastTrust = 4, 64

	// A trial lasts a round, and for so many accepted tries that their rate is known to about a quarter.
	trialTries = 14
	// Slowing down was free if the rate has kept freeShare, and was not if it is under dearShare. In between, the
	// trial is repeated. One with more than capShare refused has met a cap, whatever its rate.
	freeShare, dearShare, capShare = 0.9, 0.8, 0.6
	// Where it has never been quiet, only a long run or a costly refusal takes a window of whole places under floorShare
	// of its level. That is low enough for a trial to tell, and any lower would only make the trial last longer.
	floorShare = 0.65
	// A trial has this weight in the level. A burst that a quota allows must not pass for its rate.
	trialWeight = 0.25

	// Even the strictest cap refuses no more than capRefusals for each success, once the window has found it. If
	// a window of lowWindow or less has had inVain more than that, it does no good. An outage counts as one longStreak.
	capRefusals, lowWindow, inVain, longStreak = 0.8, 2, 20, 6
	// Where it has been quiet, other limiters may only have squeezed this one out for a while. Letting go would squeeze them in turn.
	inVainIfQuiet = 3 * inVain

	// Under a cap, each step up costs a refusal. A success earns rareShare of a step, and a round earns roundShare
	// more, so that a limiter with a small part of a shared cap gains on the others.
	rareShare, roundShare = 0.03, 0.05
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
//	strict    Every refusal takes a place. If the accepted rate sinks with the window, or the refusals
//	          go on when it is at the bottom, there are strays: it goes back, and the throttle is tolerant.
//	tolerant  Only a run of refusals that is too long for chance takes places. After some
//	          rounds it is strict again, to see whether the strays are still there.
//
// It starts tolerant, until the first long run, or the second refusal that is costly.
type throttle struct {
	window float64 // whole places or, under one, the share of the time that one try runs; 0: no bound
	spaced bool    // a load that the downstream had taken has been refused, so it may cap the rate
	marks  marks

	run     int     // so many refusals in a row take a place; 1: strict
	proofs  int     // of strays
	trust   float64 // the rounds until the next test
	quiet   bool    // a trial has had few refusals
	lenient bool    // the strays were costly ones, so their cost is no sign of a cap

	trial        trial
	level, rate  float64 // the window, and the tries accepted in a second, as of the trials in which slowing down was free
	streak, vain float64 // refusals at a low window: since the last success, and beyond what a cap would give

	uncut, steps float64       // successes since the last cut, and the steps up that they have earned
	hold         time.Duration // the window does not climb before this

	before, drained float64       // the window as the last run began, and the successes during that run
	taken           float64       // successes since the last outage
	down            time.Duration // when that began
	pressed         bool          // items waited during the last success
}

// A trial lasts from one refusal to another. A quota is used up at both, so the rate between them is its true rate.
type trial struct {
	from                        Ticket
	refused, unclear, succeeded float64
}

func newThrottle(taken float64) *throttle {
	return &throttle{run: longRun, trust: firstTrust, taken: taken, uncut: 1}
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

func (h *throttle) start(t Ticket) {
	*h.marks.of(t.number) = accepted
	if h.window > float64(2*t.load+Wave) && h.uncut > h.window { // The cap that it found is far off.
		*h = *newThrottle(h.taken)
	}
}

func (h *throttle) refuse(now time.Duration, t Ticket, res Result, usual time.Duration) {
	load := float64(t.met(res))
	if h.bound() <= lowWindow {
		h.streak++
	}
	if *h.marks.of(t.number - 1) == accepted && *h.marks.of(t.number + 1) == accepted {
		h.before, h.drained = cmp.Or(h.window, load), 0
	}
	if res.OfItem && res.Pause == 0 || res.Probing && res.InFlight == 1 {
		*h.marks.of(t.number), h.trial.unclear = unclear, h.trial.unclear+1
		return
	}
	*h.marks.of(t.number), h.trial.refused = refused, h.trial.refused+1
	costly := res.Lost || res.Pause > 0 || usual > 0 && now-t.Start > 2*usual
	h.endTrial(t, res, usual, costly)
	run := h.marks.runAround(t.number)
	long := run >= max(h.run, longRun)
	switch {
	case h.run == 1:
	case long && h.proofs == 0 || costly && !h.lenient && (h.trial.refused > 1 || h.window > 0):
		h.run, h.rate, h.trial = 1, 0, trial{from: t}
	case h.trust <= 0 && h.rate > 0:
		h.run = 1
	case run < h.run:
		return
	}
	if !h.quiet && !long && !costly && h.window >= 1 && h.window <= floorShare*h.level {
		return
	}
	h.lower(now, res, load, usual, costly)
	if long && h.window >= 1 {
		h.level = h.window
	}
}

// lower takes a place, or a part of one, and sets what the next step up will take.
func (h *throttle) lower(now time.Duration, res Result, load float64, usual time.Duration, costly bool) {
	h.spaced = h.spaced || h.window > 0 && h.run == 1 && !costly && h.uncut > 0 && load < math.Round(h.level)
	h.window = cmp.Or(h.window, load)
	switch places := min(math.Ceil(h.window), load); {
	case places > 1 && (h.uncut == 0 || costly || places*(1-paceStep) >= 1):
		h.window = places - 1
	case h.window > 1 || h.uncut > 0 && res.Pressed && h.gap(usual) < longestGap:
		h.window = max(h.window*paceStep, math.Ceil(h.window)-1)
	}
	h.uncut, h.steps = 0, 0
	if res.Lost && !h.lenient {
		h.steps = -fewStrays // It will lose another item.
	}
	if res.Pause > 0 && !h.lenient {
		h.hold = now + res.Pause + pauseWorth*min(res.Pause, longestHold/pauseWorth)
	}
}

// endTrial decides whether slowing down has been free, if the trial has lasted long enough by the refusal of t.
func (h *throttle) endTrial(t Ticket, res Result, usual time.Duration, costly bool) {
	h.trial.from = cmp.Or(h.trial.from, t)
	from, refusals := h.trial.from, h.trial.refused
	tries, took := float64(t.number)-float64(from.number), t.Start-from.Start
	taken := tries - refusals - h.trial.unclear
	if min(taken, 2*h.trial.succeeded) < trialTries || took < usual { // Tries that are under way may yet be refused.
		return
	}
	h.trial = trial{from: t}
	share := 1 - taken/tries
	h.quiet = h.quiet || share < quietShare
	rate, window := taken/took.Seconds(), cmp.Or(h.window, float64(t.met(res)))
	switch {
	case h.rate == 0 || !res.Pressed || h.window == 0:
		h.level, h.rate = window, rate
	case window >= h.level:
		h.level, h.rate = h.level+trialWeight*(window-h.level), h.rate+trialWeight*(rate-h.rate)
	case rate >= freeShare*h.rate || refusals > capShare*(refusals+taken) && window >= 1:
		h.level, h.rate = window, h.rate+trialWeight*max(0, rate-h.rate)
	case rate < dearShare*h.rate && window < dearShare*h.level:
		if !h.quiet {
			h.tolerate(math.Log(sureShare)/math.Log(share), costly)
		} else if h.run == 1 || h.proofs == 0 { // Otherwise what it has put up with may have brought on more.
			h.tolerate(math.Log(chanceShare)/math.Log(refusals/(refusals+taken)), costly)
		}
		h.window, h.hold = whole(h.level), 0
	}
}

func (h *throttle) tolerate(run float64, costly bool) {
	h.run, h.lenient, h.spaced, h.proofs = int(min(max(2, math.Ceil(run)), longestRun)), costly, false, h.proofs+1
	h.trust = min(math.Ldexp(firstTrust, h.proofs), lastTrust)
}

func (h *throttle) succeed(now time.Duration, res Result) {
	n := float64(res.Tries)
	h.taken, h.uncut, h.pressed = h.taken+n, h.uncut+n, res.Pressed
	h.trial.succeeded += n
	h.trust -= n / float64(trialTries+res.InFlight)
	h.vain, h.streak = max(0, h.vain+min(h.streak, longStreak)-capRefusals*n), 0
	switch {
	case h.vain > inVain && !h.quiet, h.vain > inVainIfQuiet:
		h.tolerate(max(longestRun/2, 2*float64(h.run)), h.lenient)
		h.window, h.vain, h.rate, h.trial = 0, 0, 0, trial{}
	case res.Refusing:
		h.drained += n
	case h.drained >= longRun && h.window > 0: // An outage was over before all tries had ended.
		h.window, h.drained = max(h.window, whole(h.before*paceStep)), 0
	}
	if h.window == 0 || now < h.hold {
		h.uncut = 1
		return
	}
	quick := 1 + h.uncut/min(quickRounds*(1+h.window), quickTries)
	for h.steps += n * min(1, quick*(rareShare+roundShare/max(1, h.window))); h.steps >= 1; h.steps-- {
		h.window = min(h.window/paceStep, math.Floor(h.window)+1)
	}
}

// outage takes back the cuts that led up to a time in which the downstream takes nothing, but for one.
func (h *throttle) outage(now, usual time.Duration) {
	if h.taken == 0 {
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
	h.window = min(h.before, taken)
	if taken == 1 && h.before <= 1 { // It takes one try in so long, so twice that pace is plenty.
		h.window = min(h.window, 2*usual.Seconds()/since.Seconds())
	}
	if h.gap(usual) < longestGap {
		h.window = whole(h.window * paceStep)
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
