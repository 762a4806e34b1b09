package batch

import (
	"sync"

	"github.com/stride-go/stride"
)

const (
	// busyRetries is how many more tries a busy item gets.
	busyRetries = 8
	// markedTries is how many of an item's refusals count as load: enough for the
	// library to see that the item alone is at fault, and to take back what they caused.
	// One more counts once a retry has succeeded, so that the library can learn a quota's pace.
	markedTries = 3
	// markedRounds is how many rounds of refusals in a row do. The library gives up after busyRetries.
	markedRounds = busyRetries / 2
)

// A retrier tells the library which failures to try again, and which to take as a sign of load.
//
// Given only Overloaded, the library would wait out a downstream that refuses everything, and then
// give each item one try. That is for Patience to ask for. Otherwise only the first refusals of an item
// and of an outage are marked, which lowers the limit, and the rest go by RetryIf, which keeps the schedule.
// But a downstream that refuses everything while it works on earlier tries is only busy, so those refusals are marked too.
type retrier struct {
	*Options

	mu        sync.Mutex // guards the rest
	begun     int        // tries, which numbers them
	hosts     map[string]downstream
	recovered bool // an item that was refused has gone on to succeed
}

// A downstream is the tries that run at one host, and its refusals since a success.
// A round of refusals is those of tries that ran together.
type downstream struct {
	running int
	rounds  int
	latest  int // the tries begun when the latest round began to come back
	counted int // the same, of the first round beyond markedRounds
	older   int // those of them that still run. While there are any, the host may only be busy
}

// again is an error that RetryIf accepts.
type again struct{ error }

func (o *Options) retries() bool { return o.OverloadedExit != 0 || o.Retries > 0 }

func (r *retrier) options() []stride.Option {
	if !r.retries() {
		return nil
	}
	retries := r.Retries
	if r.OverloadedExit != 0 {
		retries = max(retries, busyRetries)
	}
	return []stride.Option{stride.Retries(retries), stride.Patience(r.Patience), stride.RetryIf(func(err error) bool {
		_, ok := err.(*again)
		return ok
	})}
}

func (o *Options) busy(j *job) bool {
	return j.err != nil && j.exit != nil && *j.exit == o.OverloadedExit && o.OverloadedExit != 0
}

// begin must be called before each try, and judge after it.
func (r *retrier) begin(j *job) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.hosts == nil {
		r.hosts = map[string]downstream{}
	}
	d := r.hosts[j.host]
	d.running++
	r.begun++
	j.ticket, r.hosts[j.host] = r.begun, d
}

// judge returns the error of j's latest try as the library should see it.
func (r *retrier) judge(j *job) error {
	switch load := r.end(j); {
	case j.err == nil:
		return nil
	case !r.busy(j):
		if j.failures++; j.failures > r.Retries {
			return j.err
		}
	case r.Patience > 0 || load:
		return stride.Overloaded(j.err, 0)
	}
	return &again{j.err}
}

// end reports whether a refusal of j's try counts as load.
func (r *retrier) end(j *job) (load bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	d := r.hosts[j.host]
	if d.running--; j.ticket <= d.counted {
		d.older--
	}
	switch {
	case j.err == nil:
		d = downstream{running: d.running}
		r.recovered = r.recovered || j.tries > 1+j.failures
	case r.busy(j) && j.ticket > d.latest:
		if d.rounds <= markedRounds {
			d.counted, d.older = r.begun, d.running
		}
		d.rounds, d.latest = d.rounds+1, r.begun
	}
	if r.hosts[j.host] = d; d == (downstream{}) {
		delete(r.hosts, j.host)
	}
	switch {
	case d.running == 0 && j.tries > 1 && !r.recovered:
		return false // Nothing points to load, and a mark would begin the wait for an outage to end.
	case d.rounds > markedRounds:
		return d.older > 0
	}
	return j.tries <= markedTries || r.recovered && j.tries == markedTries+1
}
