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
)

// memory bounds the limit so that the live heap stays under GOMEMLIMIT. It takes the
// heap to be a base, which it leaves alone, plus so much for each try in flight.
type memory struct {
	limit int     // 0: none
	base  float64 // bytes
	each  float64

	collections uint64
	seen        time.Duration // when the last of them was noticed
	load        int           // the tries in flight at the sight before this
	high        reading       // the one that began the present fall of the load
}

type reading struct{ load, live float64 }

func (m *memory) bound() int {
	if m.limit == 0 {
		return unbounded
	}
	return m.limit
}

func (m *memory) see(now time.Duration, s Sight, inFlight int, usual time.Duration) {
	r := reading{float64(max(inFlight, m.load, 1)), s.Live}
	m.load = inFlight
	switch {
	case s.MemoryLimit == 0:
		*m = memory{}
		return
	case m.high.load == 0:
		m.base, m.high = r.live, r // What was there before the tries is not theirs.
	case s.Collections == m.collections:
		// Tries that bring on no collection allocate little.
		if m.limit > 0 && now-m.seen > max(time.Second, 8*usual) {
			m.limit, m.seen = min(2*m.limit, unbounded/2), now
		}
		return
	case r.load <= 0.7*m.high.load:
		// A rise may have any cause. Only a fall of the load shows what is the tries'.
		each := max(0, m.high.live-r.live) / (m.high.load - r.load)
		m.base, m.high = max(0, r.live-each*r.load), r
	case r.load >= m.high.load || r.live > m.high.live:
		m.high = r
	}
	m.collections, m.seen, m.base = s.Collections, now, min(m.base, r.live)
	m.each = (r.live - m.base) / r.load
	room := max(roomyShare*s.MemoryLimit-m.base, leastShare*s.MemoryLimit)
	// From two the load can still fall, and so show that the memory was not the tries'.
	m.limit = int(max(2, min(room/m.each, unbounded/2)))
}

func (m *memory) reason() string {
	return fmt.Sprintf("each task holds about %.1f MiB, and more at once would come too near GOMEMLIMIT", m.each/(1<<20))
}
