package httplimit

import (
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/stride-go/stride/internal/gate"
)

// period is how often an exchange is looked at, to see if it is a long-lived
// stream. Most pages take less between their first flush and their last.
const period = 500 * time.Millisecond

// outcome is the report for a response that went through whole.
func outcome(status int) gate.Report {
	if status >= http.StatusInternalServerError {
		return gate.Failure
	}
	// A request that is turned away comes back quickly at any load, which must not pass for room.
	return gate.Report{Succeeded: 1, NoSample: status >= http.StatusBadRequest}
}

// An occupancy is the place of one request, which several events race to give back.
type occupancy struct {
	mu    sync.Mutex
	place *gate.Place // nil once given back
	timer *time.Timer // ends the period; nil until the exchange is watched
}

// release gives the place back, unless that has been done.
func (t *occupancy) release(r gate.Report) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.releaseLocked(r)
}

func (t *occupancy) releaseLocked(r gate.Report) {
	if t.timer != nil {
		t.timer.Stop()
	}
	if t.place != nil {
		t.place.Release(r)
		t.place = nil
	}
}

// setAside is for an exchange whose length is up to the other side. It gives the
// place back or, under a Max that the user chose, only leaves it out of the samples.
func (t *occupancy) setAside(r gate.Report) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.place != nil && t.place.Gate.Bounded() {
		t.place.Untime()
	} else {
		t.releaseLocked(r)
	}
}

// watch calls look after each period while the place is held. Call it at most once.
func (t *occupancy) watch(look func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.place == nil {
		return
	}
	t.timer = time.AfterFunc(period, func() {
		look()
		t.mu.Lock()
		defer t.mu.Unlock()
		if t.place != nil {
			t.timer.Reset(period)
		}
	})
}

func isEventStream(header http.Header) bool {
	mediaType, _, _ := strings.Cut(header.Get("Content-Type"), ";")
	return strings.EqualFold(strings.TrimSpace(mediaType), "text/event-stream")
}
