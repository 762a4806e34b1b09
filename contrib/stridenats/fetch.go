package stridenats

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/stride-go/stride"
)

const (
	// soon is how much work is fetched beyond the free places: enough to cover a
	// round trip, and too little to keep from another process.
	soon = 50 * time.Millisecond
	// mostAhead bounds that in messages, in case tasks turn slow.
	mostAhead = 64

	// fetchWait is how long a request waits at an empty queue. A request is never
	// abandoned, since a message on its way would use up a delivery unseen. So this
	// is also the longest delay to a shutdown.
	fetchWait = time.Second
	// lateness past fetchWait shows that the client, not the server, ended a request.
	lateness = 500 * time.Millisecond
	// errorPause spaces the requests while they fail.
	errorPause = 250 * time.Millisecond

	// When deadAfter messages in a row have failed with a refusal, one is fetched in each
	// deadPause. At full speed a dead downstream would use up the whole queue's deliveries.
	deadAfter = 3
	deadPause = time.Second
)

var errNoAnswer = errors.New("no answer from the server")

// fetchAll passes messages to start until ctx is done or the consumer is out of reach for good.
func (r *run) fetchAll(ctx context.Context, start func(*delivery)) error {
	var last time.Time // when a request last ended
	for ctx.Err() == nil {
		if left := r.pause.left(); left > 0 {
			sleep(ctx, left, nil)
			continue
		}
		for _, d := range r.held.takeAside() {
			start(d)
		}
		all, waiting := r.held.counts()
		n := wanted(r.Limiter.Stats(), all, waiting)
		if n == 0 && waiting < mostAhead && !r.held.anyUntried() {
			n = 1 // Only a new message can show whether the downstream refuses more than these.
		}
		if n == 0 {
			// At least one message is held, so a change will come.
			select {
			case <-r.held.changed:
			case <-ctx.Done():
			}
			continue
		}
		if r.refused.Load() >= deadAfter {
			if left := deadPause - time.Since(last); left > 0 {
				sleep(ctx, left, r.held.changed)
				continue
			}
			n = 1
		}
		err := r.fetch(n, start)
		last = time.Now()
		// A worker that has lost a priority group's pin stands by with its next request.
		if err == nil || errors.Is(err, jetstream.ErrPinIDMismatch) {
			continue
		}
		err = fmt.Errorf("stridenats: fetching: %w", err)
		if errors.Is(err, nats.ErrConnectionClosed) || errors.Is(err, nats.ErrConnectionDraining) {
			return err
		}
		r.report(err)
		if !sleep(ctx, errorPause, nil) {
			return nil
		}
		// To a fetch, a consumer that is gone or changed can look like a server that is away.
		if r.JetStream.Conn().IsConnected() {
			if _, err := r.lookUp(ctx); errors.Is(err, jetstream.ErrConsumerNotFound) || errors.Is(err, jetstream.ErrStreamNotFound) {
				return err
			}
		}
	}
	return nil
}

// wanted is how many messages to ask for, given how many are held and how many of
// those wait. One more than can run is always wanted, because a limiter grows
// only while something waits.
func wanted(s stride.Stats, held, waiting int) int {
	ahead := max(1, int(min(s.Throughput*soon.Seconds(), mostAhead)))
	free := max(s.Limit-s.Running, 0)    // Others may share the limiter.
	places := max(s.Limit, held-waiting) // The limit may have fallen under those that run.
	n := min(free+ahead-waiting, places+ahead-held)
	if 2*n < ahead {
		return 0 // It is not worth a request yet.
	}
	return n
}

// fetch makes one request, and passes on each message as it arrives.
func (r *run) fetch(n int, start func(*delivery)) error {
	config, wait := r.config.Load(), fetchWait
	if most := config.MaxRequestExpires; most > 0 {
		wait = min(wait, most)
	}
	if most := config.MaxRequestBatch; most > 0 {
		n = min(n, most)
	}
	opts := []jetstream.FetchOpt{jetstream.FetchMaxWait(wait)}
	if groups := config.PriorityGroups; len(groups) > 0 {
		opts = append(opts, jetstream.FetchPriorityGroup(groups[0]))
	}
	asked := time.Now()
	batch, err := r.consumer.Fetch(n, opts...)
	if err != nil {
		return err
	}
	empty := true
	for msg := range batch.Messages() {
		empty = false
		r.fetched.Store(true)
		if d := r.held.add(msg); d != nil {
			start(d)
		}
	}
	if batch.Error() == nil && empty && time.Since(asked) > wait+lateness {
		return errNoAnswer
	}
	return batch.Error()
}
