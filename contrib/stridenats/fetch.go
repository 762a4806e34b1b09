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
)

var errNoAnswer = errors.New("no answer from the server")

// fetchAll passes messages to take until ctx is done or the consumer is out of reach for good.
func (r *run) fetchAll(ctx context.Context, take func(jetstream.Msg)) error {
	for ctx.Err() == nil {
		all, waiting := r.held.counts()
		n := wanted(r.Limiter.Stats(), all, waiting)
		if n == 0 {
			// At least one message is held, so a change will come.
			select {
			case <-r.held.changed:
			case <-ctx.Done():
			}
			continue
		}
		err := r.fetch(n, take)
		if err == nil {
			continue
		}
		err = fmt.Errorf("stridenats: fetching: %w", err)
		if errors.Is(err, nats.ErrConnectionClosed) || errors.Is(err, nats.ErrConnectionDraining) {
			return err
		}
		r.report(err)
		select {
		case <-time.After(errorPause):
		case <-ctx.Done():
			return nil
		}
		// To a fetch, a consumer that is gone can look like a server that is away.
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
	free := max(s.Limit-s.Running, 0)                                   // Others may share the limiter.
	n := min(free+ahead-waiting, max(s.Limit, held-waiting)+ahead-held) // The limit may have fallen under those that run.
	if 2*n < ahead {                                                    // Not worth a request yet.
		return 0
	}
	return n
}

// fetch makes one request, and passes on each message as it arrives.
func (r *run) fetch(n int, take func(jetstream.Msg)) error {
	wait := fetchWait
	if most := r.config.MaxRequestExpires; most > 0 {
		wait = min(wait, most)
	}
	if most := r.config.MaxRequestBatch; most > 0 {
		n = min(n, most)
	}
	start := time.Now()
	batch, err := r.consumer.Fetch(n, jetstream.FetchMaxWait(wait))
	if err != nil {
		return err
	}
	empty := true
	for msg := range batch.Messages() {
		empty = false
		take(msg)
	}
	if batch.Error() == nil && empty && time.Since(start) > wait+lateness {
		return errNoAnswer
	}
	return batch.Error()
}
