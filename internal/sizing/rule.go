// Package sizing decides how many tries should run at once.
//
// The limit is the lowest of a few bounds that share no state: what latency shows
// (latency.go), what errors show (throttle.go, failures.go), and what the host's processors and
// memory allow (processors.go, memory.go). docs/sizing.md explains the method.
//
// A Rule is in one of three states:
//
//   - Fixed: the bounds leave nothing to decide, and nothing is measured.
//   - Cold: tries have not been seen to wait, so the limit is about the number of processors, and latency
//     is asleep. A Rule starts so, and comes back once its tries have kept the processors full for a while.
//   - Waiting: tries wait, and latency moves the limit. A sight of blocked tries leads here, and so does
//     an item that cannot wait, or the Lesson of an earlier call.
//
// After every method the limit is the lowest of the bounds, moved into the range that was given. That range
// is passed only upwards, on evidence, and as far as Reach. No bound is below 1, and each rises again once its
// cause has gone, so the limit never stays collapsed.
//
// The package is pure: it reads no clock and starts no goroutine. The caller reports
// when tries start and finish, and reads back a limit.
package sizing

import (
	"cmp"
	"fmt"
	"math"
	"time"
)

const (
	// Wave is the limit that tries get on no other evidence than that they block,
	// so that a small fan-out leaves together.
	Wave = 32
	// stallAfter is how long nothing may finish before the limit grows by one. It doubles at every
	// second step, since the tries may only be long: up to half a minute while all that waits could
	// start, so that a meeting of them all is soon complete, and otherwise up to about an hour.
	stallAfter, fewDoublings, mostDoublings = time.Second, 5, 12
	// A try that takes slowTries times as long as the slowest lately is not merely slow. While the
	// processors are full, only a try that spins can be waiting, so a stall takes spinning times as long.
	slowTries, spinning = 3, 10
	// The usual and the slowest time rest on about so many tries.
	usualTries, slowestTries = 16, 100
	// unbounded is the value of a bound that has nothing against any limit.
	unbounded = math.MaxInt32
)

// An Outcome is how a try ended.
type Outcome uint8

// The outcomes.
const (
	Void Outcome = iota // says nothing about the load: cancelled, or lent its place
	Success
	Failure
	Refusal // marked as overloaded
	Timeout // ended by a deadline, of which it may have had only the rest
)

// A Scope is which bounds a Rule keeps.
type Scope uint8

// The scopes.
const (
	Whole      Scope = iota
	Downstream       // latency and refusals
	Host             // processors and memory
)

// fewForKey is the limit of a Downstream rule until an item has had to wait. So far it need not learn anything.
const fewForKey = 4

// A Ticket ties the end of a try to its start.
type Ticket struct {
	Start     time.Duration
	area      float64 // bins.area at that time
	size      int64   // -1 if unknown
	lightness float64 // one over the item's weight
	mass      float64 // how much it counts
	bin       uint32  // 0: it is in none
	load      int32   // tries in flight at that time, this one included
	number    uint64  // among the rule's tries
	known     int32   // the highest load that the downstream was known to take by then
}

// Load is the number of tries that were in flight as this one started, itself included.
func (t Ticket) Load() int { return int(t.load) }

// Untimed is t without what its time would have told.
func (t Ticket) Untimed() Ticket { return Ticket{Start: t.Start, number: t.number} }

// met is the load that the try met: the higher of those at its start and at its end.
func (t Ticket) met(res Result) int { return max(int(t.load), res.InFlight) }

// A Result is the end of a try, or of a run of quick successes timed together.
type Result struct {
	Outcome  Outcome
	Tries    int           // at least 1
	InFlight int           // tries in flight, this one included
	Pressed  bool          // items have waited for a place meanwhile
	Lost     bool          // the refused item gets no second try
	OfItem   bool          // a refusal says more of its item than of the load
	Refusing bool          // a try has been refused since one was last taken
	Probing  bool          // every try is being refused
	Pause    time.Duration // asked for with a refusal; no try starts meanwhile
}

// A Rule finds the fewest places that give about the highest rate of successes.
// It is not safe for concurrent use.
type Rule struct {
	Scope Scope // set before Init
	Reach int   // how far evidence may take the limit past the upper bound; set before Init and SetBounds

	min, max, limit int

	latency    latency
	throttle   *throttle // nil until a try has been refused
	failures   *failures // nil until a try has failed
	processors processors
	memory     *memory // nil without GOMEMLIMIT
	sizes      *sizes  // nil until an item has had one
	rested     int     // the limit as of the last Rest
	starts     uint64
	known      int32 // failures.known, until there is one

	usual    time.Duration // the mean time of a success, lately; 0: none yet
	slowest  time.Duration // the longest time of a try, lately
	progress time.Duration // when a try last finished, or the limit last grew for want of that
	stalls   int           // such steps since a try finished
	few      bool          // all that waited at the last of them could start
}

// Init makes the zero Rule stay within lo and hi, on a host with so many processors.
func (r *Rule) Init(lo, hi, procs int) {
	r.min, r.max, r.processors.count = lo, hi, procs
	if r.Scope == Downstream {
		r.processors.count = fewForKey
	}
	r.settle()
}

// Limit is the number of tries that may run at once.
func (r *Rule) Limit() int { return r.limit }

// Gap is the least time between two starts. It is 0 unless the downstream
// may cap the requests a second.
func (r *Rule) Gap() time.Duration { return r.throttle.gap(r.usual) }

// Fixed reports whether the bounds leave nothing to decide.
func (r *Rule) Fixed() bool { return r.min == r.top() }

// top is the highest that the limit may go.
func (r *Rule) top() int { return max(r.max, r.Reach) }

// Cold reports whether the limit is low only because tries have not been seen to wait.
func (r *Rule) Cold() bool { return !r.processors.waiting && r.limit < r.max }

// SetBounds moves the bounds and keeps what has been learned.
func (r *Rule) SetBounds(lo, hi int) {
	r.min, r.max = lo, hi
	if r.Fixed() {
		r.throttle, r.failures = nil, nil
	}
	r.settle()
}

func (r *Rule) settle() {
	r.limit = max(r.min, min(r.top(), r.latency.bound(), r.throttle.bound(), r.failures.bound(), r.processors.bound(), r.memory.bound()))
}

// Start records that a try begins, making inFlight in all.
func (r *Rule) Start(now time.Duration, inFlight int) Ticket {
	t := Ticket{Start: now, size: -1, lightness: 1, mass: 1, load: int32(min(inFlight, unbounded))}
	if r.Fixed() {
		return t
	}
	if inFlight == 1 {
		r.progress = max(r.progress, now)
	}
	r.latency.start(now, &t, r.limit)
	t.known = r.known
	if r.failures != nil {
		r.failures.start(now, &t, r.usual)
	}
	r.starts++
	t.number = r.starts
	if r.throttle != nil {
		r.throttle.start(t)
	}
	r.settle()
	return t
}

// Weigh gives the size of a try that has just started.
func (r *Rule) Weigh(t *Ticket, size int64) {
	if r.Fixed() || r.Scope == Host {
		return
	}
	if r.sizes == nil {
		r.sizes = newSizes()
	}
	t.size = size
	weight, mass := r.sizes.weigh(size)
	r.latency.weighTry(t, 1/weight, mass)
}

// Rest frees what latency has shown, while no try runs. The limit returns when an item has to wait.
func (r *Rule) Rest() {
	if r.processors.waiting {
		r.rested, r.processors.waiting, r.processors.count = r.latency.bound(), false, min(r.latency.bound(), fewForKey)
	}
	r.latency.sleep()
	r.sizes = nil
	r.settle()
}

// Finish records the end of what Start began, and may change the limit.
func (r *Rule) Finish(now time.Duration, t Ticket, res Result) {
	took := max(now-t.Start, 1) / time.Duration(res.Tries)
	if res.Outcome == Timeout && took < r.usual {
		res.Outcome = Void // It never had the time that it needed.
	}
	r.latency.finish(now, t, res, took > r.usual)
	if res.Outcome == Void || r.Fixed() {
		return
	}
	r.processors.watch.ended += res.Tries
	r.progress, r.stalls = max(r.progress, now+res.Pause), 0
	r.slowest = max(took, r.slowest-r.slowest/slowestTries)
	switch res.Outcome {
	case Success:
		if r.sizes != nil && t.size >= 0 {
			r.sizes.see(t.size, took.Seconds())
		}
		r.usual = cmp.Or(r.usual, took)
		r.usual += (took - r.usual) / usualTries
		r.known = max(r.known, t.load)
		if r.failures != nil {
			r.failures.succeed(now, t, res)
		}
		if r.throttle != nil {
			r.throttle.succeed(now, res)
		}
	case Failure, Timeout:
		if r.Scope == Host {
			break
		}
		if r.failures == nil {
			r.failures = &failures{known: int(r.known), tries: max(0, float64(r.starts)-float64(res.InFlight))}
		}
		r.failures.fail(now, t, res, r.usual)
	case Refusal:
		if r.throttle == nil {
			r.throttle = newThrottle(max(0, float64(r.starts)-float64(res.InFlight)))
		}
		r.throttle.refuse(now, t, res, r.usual)
	}
	r.latency.decide(now, r.limit, r.max, r.top(), res.Pressed)
	r.settle()
}

// Outage reports that the downstream has refused all for a while, and now a try that ran alone and took so long.
// That says little about how much it takes, and nothing before its first success or once the outage is lasting.
func (r *Rule) Outage(now time.Duration, lasting bool, took time.Duration) {
	if !lasting && took > max(2*r.usual, shortestTimeout) {
		return // It timed out, and the downstream may still be working off what it was sent.
	}
	if lasting || r.usual == 0 {
		r.throttle = nil
	} else if r.throttle != nil {
		r.throttle.outage(now, r.usual)
	}
	r.settle()
}

// Curious reports whether it is time for another call of See.
func (r *Rule) Curious(now time.Duration) bool {
	return !r.Fixed() && r.Scope != Downstream && now-r.processors.seen >= sightEvery
}

// Watchful reports whether the limit is held down by a bound that the next sight may lift, even if no try ends.
func (r *Rule) Watchful() bool {
	return r.Cold() || r.processors.trimmed == r.limit || r.memory.bound() == r.limit && r.memory.untried()
}

// See takes in the state of the process, while inFlight tries hold a place.
func (r *Rule) See(now time.Duration, s Sight, inFlight int) {
	r.seeMemory(now, s, inFlight)
	switch worth := r.processors.see(now, s, inFlight, r.limit, r.usual); {
	case worth > 0:
		r.memory.beginWave(now, s)
		r.wake(max(worth, r.limit))
	case !r.processors.waiting:
		r.latency.sleep()
	}
	r.settle()
}

func (r *Rule) seeMemory(now time.Duration, s Sight, inFlight int) {
	if s.MemoryLimit == 0 {
		r.memory = nil
		return
	}
	if r.memory == nil {
		r.memory = new(memory)
	}
	r.memory.see(now, s, inFlight, r.usual)
}

// Blocked reports that the tries in flight leave processors idle while items wait.
func (r *Rule) Blocked(now time.Duration) {
	if r.Cold() {
		r.wake(max(cmp.Or(r.rested, Wave), r.limit))
		r.settle()
	}
}

// SeeBlocked is See and Blocked at once, which lets memory hold back the first wave.
func (r *Rule) SeeBlocked(now time.Duration, s Sight, inFlight int) {
	if r.Cold() && r.Scope != Downstream {
		r.seeMemory(now, s, inFlight)
		r.memory.beginWave(now, s)
	}
	r.Blocked(now)
}

// wake hands over from the processors to latency, which starts at the given limit.
func (r *Rule) wake(limit int) {
	r.processors.release()
	if r.Scope != Host {
		r.latency.limit = limit
	}
}

// StallsAt is when Stalled will act if nothing finishes first.
func (r *Rule) StallsAt() (at time.Duration, ok bool) {
	wait := stallAfter << min(r.stalls/2, mostDoublings)
	if r.few {
		wait = min(wait, stallAfter<<fewDoublings)
	}
	if r.processors.full > 0 {
		wait *= spinning
	}
	if r.stalls == 0 {
		wait = max(wait, slowTries*r.slowest)
	}
	return r.progress + wait, r.limit < r.max
}

// Stalled reports that so many items are waiting. If nothing has finished for long, the
// tries in flight may be waiting for one of those items, so the limit grows by one.
func (r *Rule) Stalled(now time.Duration, waiting int) {
	if at, ok := r.StallsAt(); !ok || now < at {
		return
	}
	r.progress, r.stalls, r.few = now, r.stalls+1, waiting <= r.max-r.limit
	r.latency.stalled(r.limit + 1)
	if r.latency.lesson != nil && r.usual == 0 { // These tries may wait for one another, unlike the last call's.
		r.latency.limit = max(r.latency.limit, Wave)
	}
	r.failures.allow(r.limit + 1)
	r.throttle.allow(r.limit + 1)
	r.processors.allow(r.limit + 1)
	r.settle()
}

// Insist adds a place for an item that cannot wait, unless more at once has been
// seen not to help.
func (r *Rule) Insist(now time.Duration) {
	if r.limit >= r.top() || r.processors.full > 1 {
		return
	}
	if r.Cold() {
		r.wake(r.limit)
	}
	if r.Scope != Host {
		r.latency.insist(now, r.limit, r.max, r.top())
	}
	r.settle()
}

// Reason tells a person why the limit is what it is.
func (r *Rule) Reason() string {
	switch {
	case r.Fixed():
		return fmt.Sprintf("fixed at %d", r.limit)
	case r.stalls > 0:
		return "nothing has finished lately, so growing slowly"
	case r.memory.bound() <= r.limit:
		return r.memory.reason()
	case r.throttle.bound() <= r.limit:
		return r.throttle.reason(r.usual)
	case r.failures.bound() <= r.limit:
		return r.failures.reason()
	case !r.processors.waiting || r.processors.trimmed == r.limit:
		return r.processors.reason()
	case r.Scope == Host:
		return "each key has a limit of its own"
	}
	return r.latency.reason(r.limit, r.top())
}
