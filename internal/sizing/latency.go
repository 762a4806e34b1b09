package sizing

import (
	"cmp"
	"fmt"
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
	downStep, upStep, farStep = 1 / 2.5, 2, 4
	// leap is a rise of latency within one move that is no drift, unless latencies
	// within a bin differ by orders of magnitude, which takes their spread past wildSpread.
	leap, wildSpread = 5, 0.3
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

	anchor   float64 // the last limit that was given its full time; a move is measured from it
	anchored float64 // the latency then
	stalls   int     // places added since then because nothing finished; they are no ground for a longer step
	low      bool    // it is the lower quantile's turn

	woke, moved, weighed time.Duration // moved includes a decision to stay
	heard                float64       // tries that have ended since weighed
	fresh                float64       // tries that have started and ended since moved

	lower, upper, enough float64 // quantiles of the best limit
	curve                curve   // the likeliest
	capacity             float64 // and its capacity
}

func (l *latency) bound() int { return cmp.Or(l.limit, unbounded) }

// begin makes the learner, and puts the tries that are running in its first bin.
func (l *latency) begin(now time.Duration) {
	n := float64(l.running)
	first := bin{began: now, firstLoad: int32(l.running), tries: n, open: n, lightness: n, mass: n, startLoads: n * (n + 1) / 2}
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
	if l.learner != nil {
		l.limit, l.stalls = max(l.limit, limit), l.stalls+1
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
	return min(shortestBin, time.Millisecond+(now-l.woke)/6)
}

func (l *latency) finish(now time.Duration, t Ticket, res Result, slow bool) {
	if t.bin > l.lastBin {
		l.running--
	}
	if l.learner == nil {
		return
	}
	l.bins.finish(now, t, res, slow)
	if res.Outcome == Success || res.Outcome != Void && slow {
		l.heard++
		if t.Start >= l.moved {
			l.fresh++
		}
	}
}

// decide may move the bound. limit is the one in force, which another bound may hold lower.
func (l *latency) decide(now time.Duration, limit, top int, pressed bool) {
	if l.learner == nil {
		return
	}
	load := float64(min(limit, l.load+1))
	if l.heard < max(fewestNews, load/4) || now-l.weighed < l.shortest(now) {
		return
	}
	// A limit has had its time after most of a round. Only one that is far too high ends sooner.
	due := l.fresh >= max(fewestNews, load/2) && (now-l.moved).Seconds() >= 1.5*l.age(now)
	l.weigh(now, top)
	if due {
		// A leap of latency that no curve explains leaves the belief at a loss. Fewer is the safe thing to try.
		rise := max(1, float64(limit)/l.anchor)
		if l.anchored > 0 && l.latest > leap*rise*rise*l.anchored && l.spread.of(0) < wildSpread {
			l.lower, l.upper = min(l.lower, load/2), min(l.upper, load/2)
		}
		l.anchor, l.anchored, l.stalls = float64(max(1, limit-l.stalls)), l.latest, 0
	} else if 2*l.upper > float64(limit) {
		return
	}
	next := l.step(l.target(load, limit, pressed), top)
	if next > l.limit && !due {
		return
	}
	if due && 2*next < 3*limit { // A climb goes on without turns.
		l.low = !l.low
	}
	if due || next != l.limit {
		l.limit, l.moved, l.fresh = next, now, 0
	}
}

// step is as near to target as one move goes.
func (l *latency) step(target float64, top int) int {
	highest := min(max(upStep*l.anchor, min(l.lower, farStep*l.anchor), float64(l.limit)), float64(top))
	return max(1, int(min(max(target, downStep*l.anchor), highest)+0.6))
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
	l.weighed, l.heard = now, 0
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
			show(b, l.neighbours.see)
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

// insist adds a place unless that is surely too many. Beyond the ceiling it must probably be too few.
func (l *latency) insist(now time.Duration, limit, ceiling, top int) {
	if l.learner == nil {
		l.begin(now)
	}
	if l.belief != nil && now-l.weighed >= shortestBin {
		l.weigh(now, top)
	}
	if l.enough > float64(limit) && (limit < ceiling || l.lower > float64(limit) && float64(limit) < farStep*l.anchor) {
		l.limit = max(l.limit, limit+1)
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
	case found && l.curve == thrashing:
		return fmt.Sprintf("the downstream does best with about %.0f at once, and worse with more", l.capacity)
	case found && (l.curve == bend || l.curve == sagging):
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
