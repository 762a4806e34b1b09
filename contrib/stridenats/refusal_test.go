package stridenats

import (
	"context"
	"errors"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/stride-go/stride"
)

// An outage is a handler that takes ten messages, and then refuses all until it is over.
type outage struct {
	calls, failures atomic.Int32
	over            atomic.Bool
}

func (o *outage) worker(patience time.Duration) Worker {
	return Worker{
		Patience: patience,
		Limiter:  fixed(4),
		Handler: func(context.Context, jetstream.Msg) error {
			if o.calls.Add(1) <= 10 || o.over.Load() {
				return nil
			}
			return stride.Overloaded(errBroken, 0)
		},
		OnError: func(err error) {
			if errors.Is(err, stride.ErrOverloaded) {
				o.failures.Add(1)
			}
		},
	}
}

func TestAnOutageUsesNoDelivery(t *testing.T) {
	t.Parallel()
	const n = 500
	q, o := newQueue(t, jetstream.ConsumerConfig{MaxDeliver: 1, AckWait: 3 * time.Second}), new(outage)
	q.publish(n)
	q.run(t.Context(), o.worker(0))
	q.awaitStored(n - 10)
	time.Sleep(4 * time.Second) // longer than AckWait, and than nine tries on the short schedule
	o.over.Store(true)
	q.awaitStored(0)
	if o.failures.Load() > 0 {
		t.Errorf("%d failures", o.failures.Load())
	}
}

func TestADeadDownstreamDoesNotUseUpTheQueue(t *testing.T) {
	t.Parallel()
	const n = 500
	q, o := newQueue(t, jetstream.ConsumerConfig{}), new(outage)
	q.publish(n)
	q.run(t.Context(), o.worker(200*time.Millisecond))
	eventually(t, "patience has ended", func() bool { return o.failures.Load() >= deadAfter })
	start, before := time.Now(), q.deliveries()
	time.Sleep(2 * deadPause)
	// One request may have been on its way.
	if more := q.deliveries() - before; more > mostAhead+5+int(time.Since(start)/deadPause) {
		t.Errorf("%d more deliveries", more)
	}
	o.over.Store(true)
	q.awaitStored(0)
}

func TestShutdownInAnOutageHandsTheMessagesBack(t *testing.T) {
	t.Parallel()
	q, o := newQueue(t, jetstream.ConsumerConfig{AckWait: time.Hour}), new(outage)
	q.publish(20)
	w := o.worker(time.Hour)
	w.DrainTimeout = 50 * time.Millisecond
	r := q.run(t.Context(), w)
	eventually(t, "messages are refused", func() bool { return o.calls.Load() > 20 })
	if err := r.stop(); !errors.Is(err, ErrDrainTimeout) {
		t.Errorf("Run returned %v", err)
	}
	q.run(t.Context(), Worker{Handler: succeed})
	q.awaitStored(0)
}

func TestRefusedMessagesDoNotHoldUpThoseBehindThem(t *testing.T) {
	t.Parallel()
	const bad = 4
	q := newQueue(t, jetstream.ConsumerConfig{MaxDeliver: 1})
	q.run(t.Context(), Worker{Limiter: fixed(1), Handler: func(_ context.Context, msg jetstream.Msg) error {
		if n, _ := strconv.Atoi(string(msg.Data())); n == 0 || n > bad {
			time.Sleep(2 * soon) // so that only one message is fetched ahead
			return nil
		}
		return stride.Overloaded(errBroken, 0)
	}, DrainTimeout: -1})
	q.publish(bad + 5)
	q.awaitStored(bad)
}
