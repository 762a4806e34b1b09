package sizing

import (
	"fmt"
	"time"
)

const (
	// roomyShare is the part of GOMEMLIMIT that live memory may fill. The collector
	// needs the rest for garbage, and runs almost without pause once that is gone.
	roomyShare = 0.75
	// leastShare is the part that tries may hold however much the rest of the program does.
	leastShare = 0.05
	// With no collection for so long, and for so many rounds, the bound doubles.
	quiet, quietRounds = time.Second, 8
	// clearFall is a fall of the load that is more than its ripple.
	clearFall = 0.7
	// acquittal is the share of a guess at what each try holds that is left after a sight that does not bear it out.
	acquittal = 0.25
	// A collection may catch tries before they have allocated, and the base may be wrong. So the
	// bound rises by one part in slowRise of the way, and by at most one part in fastRise of itself.
	slowRise, fastRise = 8, 4
)

// memory bounds the limit so that the live heap stays under GOMEMLIMIT. It takes the
// heap to be a base, which it leaves alone, plus so much for each try in flight.
//
// Only a collection shows what is live, and the first wave leaves sooner. So that one is
// first taken to hold the whole heap, and let out in steps as the heap fails to grow with it.
type memory struct {
	limit int     // 0: none
	base  float64 // bytes
	each  float64

	collections uint64
	seen        time.Duration // when the last of them was noticed
	load        int           // the tries in flight at the sight before this
	high        reading       // the one that began the present fall of the load

	wave  reading // the load and the heap as the first wave began
	guess float64 // at each, until a collection has seen that wave; else 0
}

type reading struct {
	load, live float64
	at         time.Duration
}

func (m *memory) bound() int {
	if m == nil || m.limit == 0 {
		return unbounded
	}
	return m.limit
}

func (m *memory) untried() bool { return m != nil && m.guess > 0 }

func (m *memory) room(memoryLimit float64) float64 {
	return max(roomyShare*memoryLimit-m.base, leastShare*memoryLimit)
}

// beginWave is told that the load is about to leap from that of s.
func (m *memory) beginWave(now time.Duration, s Sight) {
	if s.MemoryLimit > 0 {
		m.wave, m.seen = reading{float64(max(m.load, 1)), s.Heap, now}, now
		m.guess = max(s.Heap, 1) / m.wave.load
		m.limit = int(min(m.wave.load+m.room(s.MemoryLimit)/m.guess, float64(m.bound())))
	}
}

// followWave raises the bound as far as the growth of the heap since beginWave allows.
func (m *memory) followWave(now time.Duration, s Sight, load float64) {
	m.collections, m.each = s.Collections, max(0, s.Heap-m.wave.live)/max(load-m.wave.load, 1)
	switch {
	case now-m.seen >= quiet: // The tries have had the time to allocate.
		m.guess, m.seen = 0, now
	case !s.Collecting:
		m.guess = max(m.each, acquittal*m.guess)
	}
	m.limit = max(m.limit, int(min(m.wave.load+m.room(s.MemoryLimit)/max(m.guess, m.each), unbounded/2)))
}

func (m *memory) see(now time.Duration, s Sight, inFlight int, usual time.Duration) {
	r := reading{float64(max(inFlight, m.load, 1)), s.Live, now}
	rising := inFlight > m.load
	m.load = inFlight
	switch {
	case m.high.load == 0:
		m.base, m.high = r.live, r // What was there before the tries is not theirs.
	case m.untried() && (s.Collections == m.collections || rising && now-m.seen < quiet):
		m.followWave(now, s, r.load)
		return
	case s.Collections == m.collections:
		// Tries that bring on no collection allocate little.
		if m.limit > 0 && now-m.seen > max(quiet, quietRounds*usual) {
			m.limit, m.seen = min(2*m.limit, unbounded/2), now
		}
		return
	case r.load <= clearFall*m.high.load && now-m.high.at >= usual:
		// A rise may have any cause. Only a fall of the load shows what is the tries', and
		// only after a round, since meanwhile heavy tries may take the places of light ones.
		each := max(0, m.high.live-r.live) / (m.high.load - r.load)
		m.base, m.high = max(0, r.live-each*r.load), r
	case r.load >= m.high.load || r.live > m.high.live:
		m.high = r
	}
	m.collections, m.seen, m.base = s.Collections, now, min(m.base, r.live)
	first := m.untried()
	m.each, m.guess = (r.live-m.base)/r.load, 0
	// From two the load can still fall, and so show that the memory was not the tries'.
	fits := int(max(2, min(m.room(s.MemoryLimit)/m.each, unbounded/2)))
	if m.limit > 0 && fits > m.limit && !first {
		fits = m.limit + min((fits-m.limit)/slowRise, m.limit/fastRise) + 1
	}
	m.limit = fits
}

func (m *memory) reason() string {
	return fmt.Sprintf("each task holds about %.1f MiB, and more at once would come too near GOMEMLIMIT", m.each/(1<<20))
}
