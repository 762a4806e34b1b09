package stridenats

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

func TestBackOffDoesNotChangeTheRetryDelay(t *testing.T) {
	t.Parallel()
	const delay = 300 * time.Millisecond
	for name, backOff := range map[string][]time.Duration{
		"rising":  {time.Hour, time.Hour + delay/2, time.Hour + delay, 2 * time.Hour},
		"falling": {2 * time.Hour, time.Hour},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			q := newQueue(t, jetstream.ConsumerConfig{BackOff: backOff, MaxDeliver: 10})
			q.publish(1)
			var failed time.Time
			var calls int
			q.run(t.Context(), Worker{
				Limiter:    fixed(1),
				RetryDelay: func(int) time.Duration { return delay },
				Handler: func(context.Context, jetstream.Msg) error {
					calls++
					if time.Since(failed) < delay {
						t.Errorf("delivery %d came after %v", calls, time.Since(failed))
					}
					failed = time.Now()
					if calls <= 5 {
						return errBroken
					}
					return nil
				},
			})
			q.awaitStored(0)
		})
	}
}

func TestAHandlersOwnNakStands(t *testing.T) {
	t.Parallel()
	q := newQueue(t, jetstream.ConsumerConfig{BackOff: []time.Duration{time.Hour, 3 * time.Hour}, MaxDeliver: 10})
	q.publish(1)
	l := newLatch()
	var calls atomic.Int32
	r := q.run(t.Context(), Worker{
		Limiter:    fixed(2),
		RetryDelay: func(int) time.Duration { return time.Millisecond },
		Handler: func(ctx context.Context, msg jetstream.Msg) error {
			if calls.Add(1) == 1 { // The second delivery comes while the first is held.
				return errors.Join(msg.Nak(), l.handle(ctx, msg))
			}
			return errors.Join(msg.NakWithDelay(time.Hour), errBroken)
		},
	})
	eventually(t, "the second delivery is handled", func() bool { return calls.Load() >= 2 })
	time.Sleep(300 * time.Millisecond)
	close(l.open)
	check(t, r.stop())
	if calls.Load() != 2 {
		t.Errorf("%d calls", calls.Load())
	}
}

func TestALoweredAckWaitGivesNoMessageToAnotherWorker(t *testing.T) {
	t.Parallel()
	const lowered = 3 * time.Second
	q, l := newQueue(t, jetstream.ConsumerConfig{AckWait: time.Hour}), newLatch()
	q.publish(1)
	q.run(t.Context(), Worker{Handler: l.handle})
	l.await(t, 1)
	q.run(t.Context(), Worker{Handler: succeed})
	time.Sleep(lowered)
	q.update(jetstream.ConsumerConfig{AckWait: lowered})
	time.Sleep(lowered / 3)
	close(l.open)
	q.awaitStored(0)
	if n := q.deliveries(); n != 1 {
		t.Errorf("%d deliveries", n)
	}
}

func TestAMessageThatComesAgainWhileItRunsIsRunOnce(t *testing.T) {
	t.Parallel()
	q, l := newQueue(t, jetstream.ConsumerConfig{AckWait: time.Hour}), newLatch()
	q.publish(1)
	r := q.run(t.Context(), Worker{Handler: l.handle})
	l.await(t, 1)
	var extensions atomic.Int32
	_, err := q.js.Conn().Subscribe("$JS.ACK.>", func(*nats.Msg) { extensions.Add(1) })
	check(t, err)
	q.update(jetstream.ConsumerConfig{AckWait: 200 * time.Millisecond})
	// Each repeated delivery is answered with one extension, and the old pace adds one a second.
	start := time.Now()
	eventually(t, "extensions follow the new AckWait", func() bool {
		return int(extensions.Load()) > q.deliveries()+int(time.Since(start).Seconds())+5
	})
	r.cancel()
	time.Sleep(2 * fetchWait) // A repeat on its way could otherwise come after the handler's end.
	close(l.open)
	check(t, r.stop())
	q.awaitStored(0)
	if n := l.entered.Load(); n != 1 {
		t.Errorf("%d calls in %d deliveries", n, q.deliveries())
	}
}

func TestPriorityGroups(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		policy jetstream.PriorityPolicy
		minor  int // of the first server that has it
	}{
		"overflow":    {jetstream.PriorityPolicyOverflow, 11},
		"pinned":      {jetstream.PriorityPolicyPinned, 11},
		"prioritized": {jetstream.PriorityPolicyPrioritized, 12},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			q := newQueue(t, jetstream.ConsumerConfig{})
			var major, minor int
			_, err := fmt.Sscanf(q.js.Conn().ConnectedServerVersion(), "%d.%d", &major, &minor)
			check(t, err)
			if major == 2 && minor < c.minor {
				t.Skipf("this needs nats-server 2.%d", c.minor)
			}
			q.update(jetstream.ConsumerConfig{PriorityPolicy: c.policy, PriorityGroups: []string{"group"}})
			w := Worker{Handler: succeed, OnError: func(err error) {
				if !errors.Is(err, errNoAnswer) {
					t.Error(err)
				}
			}}
			q.run(t.Context(), w)
			q.run(t.Context(), w)
			q.publish(100)
			q.awaitStored(0)
			if c.policy == jetstream.PriorityPolicyPinned {
				stream, err := q.js.Stream(t.Context(), "JOBS")
				check(t, err)
				check(t, stream.UnpinConsumer(t.Context(), "workers", "group"))
				q.publish(100)
				q.awaitStored(0)
			}
		})
	}
}

func TestARequestThatNewSettingsForbidIsMended(t *testing.T) {
	t.Parallel()
	q := newQueue(t, jetstream.ConsumerConfig{})
	q.run(t.Context(), Worker{Handler: succeed, Limiter: fixed(8)})
	q.publish(1)
	q.awaitStored(0)
	q.update(jetstream.ConsumerConfig{MaxRequestBatch: 2})
	q.publish(100)
	q.awaitStored(0)
}
