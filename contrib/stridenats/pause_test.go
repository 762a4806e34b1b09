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

func refuseFor(wait time.Duration) func(context.Context, jetstream.Msg) error {
	return func(context.Context, jetstream.Msg) error { return stride.Overloaded(errBroken, wait) }
}

// noFailures is an OnError for a worker that must fail no message.
func noFailures(t *testing.T) func(error) {
	return func(err error) {
		if _, failed := errors.AsType[*Failure](err); failed {
			t.Error(err)
		}
	}
}

// stride sits out some of these waits, and gives up on the others.
func TestAPauseUsesNoDelivery(t *testing.T) {
	t.Parallel()
	const n, places = 30, 4
	for _, c := range []struct {
		name           string
		wait, patience time.Duration
		successes      int32
		shared         bool // another user of the limiter meets the refusal
	}{
		{name: "at the start", wait: 5 * time.Minute},
		{name: "after successes", wait: 5 * time.Minute, successes: 3},
		{name: "beyond patience", wait: 5 * time.Minute, patience: time.Millisecond, successes: 3},
		{name: "of a day", wait: 24 * time.Hour, successes: 3},
		{name: "of a shared limiter", wait: 24 * time.Hour, shared: true},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			q, limiter := newQueue(t, jetstream.ConsumerConfig{MaxDeliver: 3, AckWait: time.Hour}), fixed(places)
			q.publish(n)
			var calls atomic.Int32
			handle := func(context.Context, jetstream.Msg) error {
				if calls.Add(1) <= c.successes {
					return nil
				}
				return stride.Overloaded(errBroken, c.wait)
			}
			if c.shared {
				_ = limiter.Do(t.Context(), func(ctx context.Context) error { return handle(ctx, nil) })
			}
			r := q.run(t.Context(), Worker{
				Handler: handle, Limiter: limiter, Patience: c.patience, DrainTimeout: -1,
				RetryDelay: func(int) time.Duration { return 0 }, OnError: noFailures(t),
			})
			eventually(t, "the pause has begun", func() bool { return calls.Load() > c.successes && q.deliveries() > 0 })
			time.Sleep(deadPause) // A request may be on its way.
			fetched := q.deliveries()
			time.Sleep(3 * deadPause / 2)
			if now := q.deliveries(); now != fetched {
				t.Errorf("deliveries went from %d to %d", fetched, now)
			}
			if got := calls.Load(); got > c.successes+places {
				t.Errorf("%d calls, some of them during the pause", got)
			}
			if err := r.stop(); !errors.Is(err, ErrDrainTimeout) {
				t.Errorf("Run returned %v", err)
			}
		})
	}
}

func TestMessagesOutlastPausesWithOneDelivery(t *testing.T) {
	t.Parallel()
	const n, refusals = 30, mostWaits - 1
	q := newQueue(t, jetstream.ConsumerConfig{MaxDeliver: 1})
	q.publish(n)
	var calls atomic.Int32
	q.run(t.Context(), Worker{Limiter: fixed(4), Patience: time.Millisecond, OnError: noFailures(t), Handler: func(context.Context, jetstream.Msg) error {
		if call := calls.Add(1); call == 1 || call > 1+refusals {
			return nil
		}
		return stride.Overloaded(errBroken, 50*time.Millisecond)
	}})
	q.awaitStored(0)
}

func TestAMessageThatAlwaysAsksForAWaitFails(t *testing.T) {
	t.Parallel()
	q := newQueue(t, jetstream.ConsumerConfig{MaxDeliver: 1})
	var failed atomic.Bool
	q.run(t.Context(), Worker{
		Patience: time.Millisecond,
		Handler:  refuseFor(time.Millisecond),
		OnError: func(err error) {
			if f, ok := errors.AsType[*Failure](err); ok && f.Last {
				failed.Store(true)
			}
		},
	})
	q.publish(1)
	eventually(t, "it has failed", failed.Load)
}

// awaitReturn checks that the queue's one message comes again, but not before the given time.
func awaitReturn(q *queue, earliest time.Time) {
	q.run(q.t.Context(), Worker{Handler: func(context.Context, jetstream.Msg) error {
		if early := time.Until(earliest); early > 0 {
			q.t.Errorf("the message came %v early", early)
		}
		return nil
	}})
	q.awaitStored(0)
}

func TestAShutdownHandsMessagesBackForTheRestOfThePause(t *testing.T) {
	t.Parallel()
	const wait = 2 * fetchWait
	q := newQueue(t, jetstream.ConsumerConfig{AckWait: time.Hour})
	q.publish(1)
	began := time.Now()
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	<-q.run(ctx, Worker{DrainTimeout: -1, Handler: func(ctx context.Context, msg jetstream.Msg) error {
		stop()
		return refuseFor(wait)(ctx, msg)
	}}).done
	awaitReturn(q, began.Add(wait))
}

// The wait of a nested call is for that call's downstream, so other messages go on.
func TestANestedWaitDelaysOnlyItsMessage(t *testing.T) {
	t.Parallel()
	const others = 20
	q := newQueue(t, jetstream.ConsumerConfig{AckWait: time.Hour})
	q.publish(1 + others)
	q.run(t.Context(), Worker{
		Limiter:    fixed(1),
		RetryDelay: func(int) time.Duration { return 0 },
		Handler: func(ctx context.Context, msg jetstream.Msg) error {
			if n, _ := strconv.Atoi(string(msg.Data())); n > 0 {
				return nil
			}
			return stride.Do(ctx, func(ctx context.Context) error { return refuseFor(time.Hour)(ctx, msg) }, stride.Retries(0))
		},
	})
	q.awaitStored(1)
	time.Sleep(4 * soon)
	if got := q.deliveries(); got != 1+others {
		t.Errorf("%d deliveries of %d messages", got, 1+others)
	}
}
