package sizing

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"
)

const (
	// The limit goes to the lower and the upper of these quantiles of the best limit in
	// turn. That is the only probe: it is wide while the belief is, and else hardly a move.
	lowerOdds, upperOdds = 0.4, 0.72
	// Only a limit above this quantile is surely too high.
	enoughOdds = 0.9
	// One move multiplies the limit by at most so much, or by farStep up to the lower quantile.
	downStep, upStep, farStep = 1.0 / 3, 2, 4
	// Past the ceiling, upStep and shortStep take the places of farStep and upStep.
	shortStep = 1.3
	// A limit has had its time once half a round of its tries has ended, and it is so many times as old as the
	// tries in flight, which makes most of a round. Half of both will do if it is probably far too low,
	// unless the tries are so quick that they may be a cache's hits, while the misses are still to be heard.
	settleAges = 1.5
	// horizon is the highest capacity that a belief has guesses for, until the limit comes near it.
	horizon = 256
	// fewestNews is the fewest tries whose end is worth a decision.
	fewestNews = 4
)

// latency bounds the limit to where more at once would only make each try slower.
// It has no learner, and so holds no memory, until there is a load to learn from.
type latency struct {
	*learner
	lesson  *Lesson // that the limit came from, or nil
	limit   int     // 0 while asleep
	running int     // tries that have started since it last fell asleep, and not ended
	lastBin uint32  // the bins are numbered on from this after waking
}

// A learner feeds bins to a belief, and moves the limit by its advice.
type learner struct {
	bins
	belief     belief // as of the bins that were dropped; nil until the first decision
	neighbours neighbours
	shown      uint32 // the first bin that neighbours has not seen

	anchor  float64 // the last limit that was given its full time; a move is measured from it
	stalls  int     // places added since then because nothing finished; they are no ground for a longer step
	falling bool    // the last move was down although items waited, and must get its time
	fell    bool    // any move has been such a one
	low     bool    // it is the lower quantile's turn

	woke, moved, weighed time.Duration // moved includes a decision to stay
	heard                float64       // tries that have ended since weighed
	fresh                float64       // tries that have started and ended since moved
	served               bool          // one of them has succeeded

	lower, upper, enough float64 // quantiles of the best limit
	curve                curve   // the likeliest
	capacity             float64 // and its capacity
}

func (l *latency) bound() int { return cmp.Or(l.limit, unbounded) }

// begin makes the learner, and puts the tries that are running in its first bin.
func (l *latency) begin(now time.Duration) {
	n := float64(l.running)
	first := bin{began: now, firstLoad: int32(l.running), tries: n, cold: n, open: n, lightness: n, mass: n, startLoads: n * (n + 1) / 2}
	l.learner = &learner{
		bins:   bins{list: append(make([]bin, 0, 8), first), first: l.lastBin + 1, load: l.running, seen: now},
		anchor: float64(l.limit), woke: now, moved: now, weighed: now, upper: unbounded, enough: unbounded,
	}
	if l.lesson != nil {
		l.belief, l.low = slices.Clone(l.lesson.belief), l.lesson.low
	}
}

func (l *latency) sleep() {
	l.limit, l.lesson = 0, nil
	if l.learner != nil {
		*l = latency{lastBin: l.first + uint32(len(l.list))}
	}
}

func (l *latency) stalled(limit int) {
	if l.limit > 0 {
		l.limit = max(l.limit, limit)
	}
	if l.learner != nil {
		l.stalls++
	}
}

func (l *latency) start(now time.Duration, t *Ticket, limit int) {
	trusted := fewestTries
	if l.lesson != nil {
		trusted = l.lesson.trusted
	}
	if l.learner == nil && l.limit > 0 && int(t.load) >= min(trusted, limit) {
		l.begin(now)
	}
	l.running++
	t.bin = l.lastBin + 1
	if l.learner != nil {
		l.bins.start(now, t, limit, l.shortest(now))
	}
}

// weighTry makes a try's latency count as that of an item of the usual size.
func (l *latency) weighTry(t *Ticket, lightness, mass float64) {
	if l.learner == nil {
		return
	}
	if i := t.bin - l.first; i < uint32(len(l.list)) {
		b := &l.list[i]
		b.lightness, b.mass = b.lightness+mass*lightness-t.mass*t.lightness, b.mass+mass-t.mass
		t.lightness, t.mass = lightness, mass
	}
}

// shortest is the least time for a bin or a decision. It starts low, for the sake of short jobs.
func (l *learner) shortest(now time.Duration) time.Duration {
	const atFirst, shareOfAge = time.Millisecond / 2, 6
	return min(shortestBin, atFirst+(now-l.woke)/shareOfAge)
}

func (l *latency) finish(now time.Duration, t Ticket, res Result, slow bool) {
	if t.bin > l.lastBin {
		l.running--
	}
	if l.learner == nil {
		return
	}
	if l.slack && res.Pressed && 2*int(t.load) < l.limit {
		l.moved, l.fresh = now, 0 // A flood has begun. The limit was not in use before, so its time begins now.
	}
	l.bins.finish(now, t, res, slow)
	if res.Outcome == Success || res.Outcome != Void && slow {
		l.heard++
		if t.Start >= l.moved {
			l.fresh++
			l.served = l.served || res.Outcome == Success
		}
	}
}

// decide may move the bound. limit is the one in force, which another bound may hold lower.
func (l *latency) decide(now time.Duration, limit, ceiling, top int, pressed bool) {
	if l.learner == nil {
		return
	}
	load := float64(min(limit, l.load+1))
	hasHad := func(share float64) bool {
		return l.fresh >= max(fewestNews, share*load/2) && (now-l.moved).Seconds() >= share*settleAges*l.age(now)
	}
	if l.heard < max(fewestNews, load/4) || now-l.moved < l.shortest(now) {
		return
	}
	if now-l.weighed < l.shortest(now) && !hasHad(1) { // Tries that end together may be due within one instant.
		return
	}
	l.heard = 0
	l.weigh(now, top)
	due := hasHad(1) || l.lower >= upStep*float64(limit) && now-l.moved >= shortestBin && hasHad(0.5)
	switch {
	case due:
		l.anchor, l.stalls = float64(max(1, limit-l.stalls)), 0
		l.low = l.low || 2*l.lower < float64(limit) && l.upper <= float64(limit) // A descent goes on without turns.
	case 2*l.upper > float64(limit):
		return // Only a limit that is far too high ends sooner.
	}
	next := l.step(l.target(load, limit, pressed), ceiling, top)
	if !l.served { // Timeouts take equally long at any load, which is no sign of room.
		next = min(next, l.limit)
	}
	if !due && next >= l.limit {
		return
	}
	if due && 2*next < 3*l.limit { // So does a climb.
		l.low = !l.low
	}
	l.falling = next < l.limit && pressed
	l.fell = l.fell || l.falling
	l.limit, l.moved, l.fresh, l.served = next, now, 0, false
}

// reach is how high the limit may rise. It passes the ceiling only if that is probably too low, and then in shorter steps.
func (l *latency) reach(ceiling, top int) float64 {
	if l.lower <= float64(ceiling) {
		return float64(ceiling)
	}
	return min(max(float64(ceiling), shortStep*l.anchor, min(l.lower, upStep*l.anchor)), float64(top))
}

// step is as near to target as one move goes.
func (l *latency) step(target float64, ceiling, top int) int {
	highest := upStep * l.anchor
	if !l.fell { // Tries that started under a higher limit slow down the next, so a fall may seem not to have helped.
		highest = max(highest, min(l.lower, farStep*l.anchor))
	}
	highest = min(highest, l.reach(ceiling, top))
	highest = max(highest, float64(min(l.limit, top)))
	return max(1, int(math.Round(min(max(target, downStep*l.anchor), highest))))
}

// target is where the bound should go. It does not rise while no item waits, and places
// that are not in use are kept ready for a burst unless they are surely too many.
func (l *latency) target(load float64, limit int, pressed bool) float64 {
	turn := l.upper
	if l.low {
		turn = l.lower
	}
	switch {
	case pressed:
		return turn
	case load >= float64(limit):
		return min(turn, float64(l.limit))
	case l.enough < load:
		return l.enough
	}
	return min(max(l.enough, Wave), float64(l.limit))
}

// weigh brings the quantiles up to date. Bins that are kept count as they stand now,
// in a copy of the belief.
func (l *latency) weigh(now time.Duration, top int) {
	l.belief = l.belief.extended(guessesUnder(min(top, max(horizon, 2*l.limit))))
	l.advance(now, l.load)
	l.weighed = now
	k, variation := l.power()
	show := func(b *bin, see func(observation)) {
		if o, ok := l.observe(now, b, k, variation); ok {
			see(o)
		}
	}
	for ; l.ripe() && (l.shown > l.first || len(l.list) > keptBins); l.drop() {
		show(&l.list[0], l.belief.see)
	}
	for l.shown = max(l.shown, l.first); int(l.shown-l.first) < len(l.list)-1; l.shown++ {
		b := &l.list[l.shown-l.first]
		if 4*b.open > b.tries {
			break
		}
		if b.successes > 0 && !b.bursts { // Their mean would pass for the latency without a queue.
			show(b, func(o observation) { l.neighbours.see(o, b.slack) })
		}
	}
	var room [mostGuesses]track
	b := belief(room[:copy(room[:], l.belief)])
	for i := range l.list {
		show(&l.list[i], b.see)
	}
	alone := b.advice(crowd{})
	shared := alone
	if c := l.neighbours.crowd(); c.present {
		shared = b.advice(c)
	}
	quantile := func(q float64) float64 { return min(alone.quantile(q), shared.quantile(q)) }
	l.lower, l.upper, l.enough = quantile(lowerOdds), quantile(upperOdds), quantile(enoughOdds)
	l.curve, l.capacity = b.likeliest()
}

// insist adds a place, unless that is probably too many, or would spoil the test of a lower limit.
// Once tries have ended, it goes no faster than they can show the harm.
func (l *latency) insist(now time.Duration, limit, ceiling, top int) {
	if l.learner == nil {
		l.begin(now)
	}
	if l.mean > 0 && (now-l.weighed).Seconds() >= max(2*shortestBin.Seconds(), l.age(now)/4) {
		l.weigh(now, top)
	}
	most := float64(ceiling)
	if l.belief != nil {
		most = min(l.upper, upStep*max(l.anchor, Wave), l.reach(ceiling, top))
	}
	if most > float64(limit) && !l.falling {
		l.limit = max(l.limit, limit+1)
		if l.belief != nil {
			l.moved, l.fresh = now, 0 // The next step is measured from this limit, so it must get its time.
		}
	}
}

func (l *latency) reason(limit, ceiling int) string {
	switch unheard := l.learner == nil || l.upper == unbounded && l.lower == 0; {
	case unheard && l.lesson != nil:
		return "starting where the last call from this place ended"
	case unheard:
		return "tasks wait, so several run at once"
	}
	found := l.lower < float64(ceiling) && l.upper <= 2*l.lower || l.upper < float64(limit)
	switch {
	case found && (l.curve == thrashing || l.curve == seeking):
		return fmt.Sprintf("the downstream does best with about %.0f at once, and worse with more", l.capacity)
	case found && (l.curve == bend || l.curve == connecting):
		return fmt.Sprintf("the downstream serves about %.0f at once", l.capacity)
	case found && l.neighbours.crowded:
		return fmt.Sprintf("the downstream serves about %.0f at once, and queues the rest", l.neighbours.served())
	case found:
		return fmt.Sprintf("tasks slow each other down, and more than about %.0f at once gains little", l.lower)
	case l.lower >= float64(ceiling) && limit == ceiling:
		return fmt.Sprintf("at the ceiling of %d, with no sign that it is too many", ceiling)
	case l.lower >= float64(limit):
		return fmt.Sprintf("no sign yet that %d at once is too many", limit)
	}
	return fmt.Sprintf("still measuring: the best limit is probably %.0f or more", l.lower)
}
