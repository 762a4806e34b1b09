package gate

import (
	"time"

	"github.com/stride-go/stride/internal/retry"
)

// A Meter counts finished tries. Its gate's lock guards it.
type Meter struct {
	succeeded, failed, overloaded uint64
	older, newer                  window // together they are "lately"
	latency                       time.Duration
}

type window struct {
	began     time.Duration
	successes int
	spent     time.Duration
}

// length is how long a window lasts: a second, or enough for slow tries to show.
func (m *Meter) length() time.Duration { return max(time.Second, 4*m.latency) }

func (m *Meter) add(now, start time.Duration, r Report) {
	switch r.Last {
	case retry.Failed, retry.Transient:
		m.failed++
	case retry.Refused:
		m.overloaded++
	}
	if r.Succeeded == 0 {
		return
	}
	switch age := now - m.newer.began; {
	case m.succeeded == 0 || start-m.newer.began > 2*m.length():
		m.older, m.newer = window{began: start}, window{began: start}
	case age > m.length() && m.older.successes+m.newer.successes > 1:
		m.older, m.newer = m.newer, window{began: now}
	}
	m.succeeded += uint64(r.Succeeded)
	m.newer.successes += r.Succeeded
	m.newer.spent += now - start
	m.latency = (m.older.spent + m.newer.spent) / time.Duration(m.older.successes+m.newer.successes)
}

func (m *Meter) stats(now time.Duration) Stats {
	s := Stats{Succeeded: m.succeeded, Failed: m.failed, Overloaded: m.overloaded, Latency: m.latency}
	if now > m.older.began && now-m.newer.began <= 3*m.length() {
		s.Throughput = float64(m.older.successes+m.newer.successes) / (now - m.older.began).Seconds()
	}
	return s
}
