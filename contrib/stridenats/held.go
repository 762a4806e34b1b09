package stridenats

import (
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

// A delivery is a message that has been fetched and not yet answered.
type delivery struct {
	msg     jetstream.Msg
	id      messageID
	number  atomic.Int64 // of the message's latest delivery to this run, counted from 1
	running bool         // its handler is; under held.mu
	tried   bool         // its handler has been; under held.mu
	old     bool         // extend has seen it before; under held.mu

	// These belong to whoever runs or gives up on the message, which is one goroutine at a time.
	waits  int  // how often it was refused with a retryAfter
	failed bool // its last try did, other than by a refusal that may be repeated
}

// A messageID has a time, since a stream that is made anew repeats its sequence numbers.
type messageID struct {
	sequence uint64
	stored   int64
}

// held is the set of a run's deliveries.
type held struct {
	changed chan struct{} // has a value if a count has changed since it was last received

	mu      sync.Mutex
	all     map[*delivery]struct{}
	aside   []*delivery // those of all that stride gave up on during a pause
	running int
}

func newHeld() *held {
	return &held{changed: make(chan struct{}, 1), all: make(map[*delivery]struct{})}
}

// add returns nil for a message that is held already, and came again because it missed its deadline.
func (h *held) add(msg jetstream.Msg) *delivery {
	d, number := &delivery{msg: msg}, int64(1)
	if meta, err := msg.Metadata(); err == nil {
		d.id, number = messageID{meta.Sequence.Stream, meta.Timestamp.UnixNano()}, int64(meta.NumDelivered)
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if number > 1 {
		for earlier := range h.all {
			// InProgress fails if the handler has asked for this delivery with Nak.
			if earlier.id == d.id && earlier.msg.InProgress() == nil {
				earlier.number.Store(number)
				return nil
			}
		}
	}
	d.number.Store(number)
	h.all[d] = struct{}{}
	return d
}

// remove must come before d is answered: an extension that followed a negative
// acknowledgement would replace its delay.
func (h *held) remove(d *delivery) {
	h.setRunning(d, false)
	h.mu.Lock()
	defer h.mu.Unlock()
	delete(h.all, d)
	h.notify()
}

func (h *held) setRunning(d *delivery, running bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	switch {
	case running && !d.running:
		h.running++
	case !running && d.running:
		h.running--
	}
	d.running, d.tried = running, d.tried || running
	h.notify()
}

func (h *held) notify() {
	select {
	case h.changed <- struct{}{}:
	default:
	}
}

// counts returns the number of deliveries, and of those that wait for a place or another try.
func (h *held) counts() (all, waiting int) {
	h.mu.Lock()
	defer h.mu.Unlock()
	return len(h.all), len(h.all) - h.running
}

// anyUntried reports whether a delivery waits for its first try.
func (h *held) anyUntried() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	for d := range h.all {
		if !d.tried {
			return true
		}
	}
	return false
}

// extendEvery is a quarter of the least time that the server waits for an answer. It is
// at most a second, because a lowered AckWait applies at once to the messages that are out.
func extendEvery(config *jetstream.ConsumerConfig) time.Duration {
	deadline := config.AckWait
	for _, d := range config.BackOff {
		deadline = min(deadline, d)
	}
	return min(max(deadline/4, time.Millisecond), time.Second)
}

// extend renews the deadlines of running and waiting messages. It passes over a
// message once, so that short tasks cost no traffic.
func (h *held) extend() {
	h.mu.Lock()
	defer h.mu.Unlock()
	for d := range h.all {
		if d.old {
			_ = d.msg.InProgress() // If the connection has failed, fetching says so.
		}
		d.old = true
	}
}

func (h *held) removeAll() []*delivery {
	h.mu.Lock()
	defer h.mu.Unlock()
	all := slices.Collect(maps.Keys(h.all))
	clear(h.all)
	return all
}

// setAside keeps d, and its deadline, until takeAside returns it.
func (h *held) setAside(d *delivery) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.aside = append(h.aside, d)
	h.notify()
}

func (h *held) takeAside() []*delivery {
	h.mu.Lock()
	defer h.mu.Unlock()
	aside := h.aside
	h.aside = nil
	return aside
}
