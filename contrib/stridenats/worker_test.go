package stridenats

import (
	"context"
	"errors"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/stride-go/stride"
)

var errBroken = errors.New("broken")

func succeed(context.Context, jetstream.Msg) error { return nil }

func fixed(n int) *stride.Limiter { return stride.NewLimiter(stride.Fixed(n)) }

// A latch is a handler that waits until it is opened, or cancelled.
type latch struct {
	open    chan struct{}
	entered atomic.Int32
}

func newLatch() *latch { return &latch{open: make(chan struct{})} }

func (l *latch) handle(ctx context.Context, _ jetstream.Msg) error {
	l.entered.Add(1)
	select {
	case <-l.open:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (l *latch) await(t *testing.T, n int32) {
	t.Helper()
	eventually(t, "the handlers have begun", func() bool { return l.entered.Load() >= n })
}

func TestEachMessageIsHandledOnceWithinTheConsumersLimits(t *testing.T) {
	t.Parallel()
	q := newQueue(t, jetstream.ConsumerConfig{MaxRequestBatch: 3, MaxRequestExpires: 200 * time.Millisecond})
	type key struct{}
	var calls atomic.Int32
	r := q.run(context.WithValue(t.Context(), key{}, "trace"), Worker{
		Limiter: fixed(8),
		Handler: func(ctx context.Context, _ jetstream.Msg) error {
			calls.Add(1)
			if ctx.Value(key{}) != "trace" {
				t.Error("the handler's context lacks the caller's value")
			}
			return nil
		},
		OnError: func(err error) {
			if !errors.Is(err, errNoAnswer) { // which a stalled machine can cause
				t.Error(err)
			}
		},
	})
	for range 2 { // Requests expire in between.
		q.publish(250)
		q.awaitStored(0)
		time.Sleep(300 * time.Millisecond)
	}
	check(t, r.stop())
	if calls.Load() != 500 {
		t.Errorf("%d calls for 500 messages", calls.Load())
	}
}

// The limit starts at GOMAXPROCS. How far it then jumps depends on the machine's
// load, but it is sure to grow step by step while a message waits.
func TestBlockedHandlersRaiseTheLimit(t *testing.T) {
	t.Parallel()
	q, l := newQueue(t, jetstream.ConsumerConfig{}), newLatch()
	n := runtime.GOMAXPROCS(0) + 2
	q.publish(n)
	q.run(t.Context(), Worker{Handler: l.handle})
	l.await(t, int32(n))
	close(l.open)
	q.awaitStored(0)
}

func TestOnlyWhatCanSoonRunIsFetchedAndShutdownDrainsIt(t *testing.T) {
	t.Parallel()
	q, l := newQueue(t, jetstream.ConsumerConfig{}), newLatch()
	q.publish(100)
	r := q.run(t.Context(), Worker{Handler: l.handle, Limiter: fixed(4)})
	l.await(t, 4)
	eventually(t, "one more is fetched", func() bool { return q.deliveries() >= 5 })
	time.Sleep(200 * time.Millisecond)
	r.cancel()
	time.Sleep(200 * time.Millisecond)
	if r.ended() {
		t.Fatalf("Run returned %v with handlers at work", r.err)
	}
	close(l.open)
	check(t, r.stop())
	q.awaitStored(95)
	if fetched, handled := q.deliveries(), l.entered.Load(); fetched != 5 || handled != 5 {
		t.Errorf("%d were fetched and %d handled, with a limit of 4", fetched, handled)
	}
}

func TestMessagesAreHandedBackWhenTheDrainTimesOut(t *testing.T) {
	t.Parallel()
	q, l := newQueue(t, jetstream.ConsumerConfig{AckWait: time.Hour}), newLatch()
	q.publish(10)
	r := q.run(t.Context(), Worker{Handler: l.handle, Limiter: fixed(4), DrainTimeout: 50 * time.Millisecond})
	l.await(t, 4)
	if err := r.stop(); !errors.Is(err, ErrDrainTimeout) {
		t.Errorf("Run returned %v", err)
	}
	q.awaitStored(10)
	q.run(t.Context(), Worker{Handler: succeed})
	q.awaitStored(0)
}

func TestLongTasksAndTheMessagesBehindThemKeepTheirDeadline(t *testing.T) {
	t.Parallel()
	const deadline = 2 * time.Second
	q, l := newQueue(t, jetstream.ConsumerConfig{AckWait: deadline}), newLatch()
	q.publish(3)
	r := q.run(t.Context(), Worker{Handler: l.handle, Limiter: fixed(2)})
	eventually(t, "all are fetched", func() bool { return q.deliveries() == 3 })
	q.run(t.Context(), Worker{Handler: succeed}) // would get any that came again
	time.Sleep(deadline * 3 / 4)
	r.cancel() // Extending goes on during a drain.
	time.Sleep(deadline * 5 / 4)
	close(l.open)
	q.awaitStored(0)
	if n := q.deliveries(); n != 3 {
		t.Errorf("%d deliveries of 3 messages", n)
	}
}

func TestAFailingMessageIsDelayedAndStopsAtTheDeliveryLimit(t *testing.T) {
	t.Parallel()
	const step = 100 * time.Millisecond
	// With one message pending at a time, the second shows that the first has been given up.
	q := newQueue(t, jetstream.ConsumerConfig{MaxDeliver: 3, MaxAckPending: 1, AckWait: time.Hour})
	q.publish(2)
	var times []time.Time
	var failures []*Failure
	r := q.run(t.Context(), Worker{
		Limiter: fixed(1),
		Handler: func(_ context.Context, msg jetstream.Msg) error {
			if string(msg.Data()) != "0" {
				return nil
			}
			times = append(times, time.Now())
			if len(times) == 2 {
				panic(errBroken)
			}
			return errBroken
		},
		RetryDelay: func(delivery int) time.Duration { return time.Duration(delivery) * step },
		OnError: func(err error) {
			if f, ok := errors.AsType[*Failure](err); ok {
				failures = append(failures, f)
			}
		},
	})
	q.awaitStored(1)
	check(t, r.stop())
	if len(times) != 3 || len(failures) != 3 {
		t.Fatalf("%d calls, and the failures %v", len(times), failures)
	}
	for i, f := range failures {
		if f.Delivery != i+1 || f.Last != (i == 2) || !errors.Is(f, errBroken) || string(f.Msg.Data()) != "0" {
			t.Errorf("failure %d is %v", i, f)
		}
		if i > 0 && times[i].Sub(times[i-1]) < time.Duration(i)*step {
			t.Errorf("delivery %d came after %v", i+1, times[i].Sub(times[i-1]))
		}
	}
	stream, err := q.js.Stream(t.Context(), "JOBS")
	check(t, err)
	if _, err := stream.GetMsg(t.Context(), 1); err != nil {
		t.Errorf("the failed message is no longer stored: %v", err)
	}
}

func TestARefusalUsesNoDelivery(t *testing.T) {
	t.Parallel()
	q := newQueue(t, jetstream.ConsumerConfig{MaxDeliver: 1})
	q.publish(1)
	var tries atomic.Int32
	q.run(t.Context(), Worker{Handler: func(context.Context, jetstream.Msg) error {
		if tries.Add(1) <= 3 {
			return stride.Overloaded(errBroken, 0)
		}
		return nil
	}})
	q.awaitStored(0)
	if tries.Load() != 4 {
		t.Errorf("%d tries", tries.Load())
	}
}

func TestAHandlerOrOnErrorMayAnswerItself(t *testing.T) {
	t.Parallel()
	q := newQueue(t, jetstream.ConsumerConfig{MaxDeliver: 1})
	q.publish(2)
	r := q.run(t.Context(), Worker{
		Handler: func(_ context.Context, msg jetstream.Msg) error {
			if string(msg.Data()) == "0" {
				return msg.Term()
			}
			return errBroken
		},
		OnError: func(err error) {
			if f, ok := errors.AsType[*Failure](err); ok {
				err = f.Msg.Ack()
			}
			if err != nil && !errors.Is(err, errNoAnswer) {
				t.Error(err)
			}
		},
	})
	q.awaitStored(0)
	check(t, r.stop())
}

func TestRunEndsWhenTheQueueIsOutOfReachForGood(t *testing.T) {
	t.Parallel()
	deleteConsumer := func(q *queue, _ *nats.Conn) error { return q.js.DeleteConsumer(q.t.Context(), "JOBS", "workers") }
	for name, c := range map[string]struct {
		messages int // 2 fill the worker, so that it has no request waiting
		cut      func(*queue, *nats.Conn) error
		want     error
	}{
		"consumer deleted while fetching": {1, deleteConsumer, jetstream.ErrConsumerNotFound},
		"consumer deleted while full":     {2, deleteConsumer, jetstream.ErrConsumerNotFound},
		"stream deleted":                  {1, func(q *queue, _ *nats.Conn) error { return q.js.DeleteStream(q.t.Context(), "JOBS") }, jetstream.ErrStreamNotFound},
		"connection closed":               {1, func(_ *queue, conn *nats.Conn) error { conn.Close(); return nil }, nats.ErrConnectionClosed},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			q, l := newQueue(t, jetstream.ConsumerConfig{}), newLatch()
			q.publish(c.messages)
			js := q.connect()
			r := q.run(t.Context(), Worker{JetStream: js, Handler: l.handle, Limiter: fixed(1)})
			l.await(t, 1)
			eventually(t, "all are fetched", func() bool { return q.deliveries() == c.messages })
			check(t, c.cut(q, js.Conn()))
			close(l.open)
			eventually(t, "Run returns", r.ended)
			if !errors.Is(r.err, c.want) {
				t.Errorf("Run returned %v, want %v", r.err, c.want)
			}
		})
	}
}

func TestABadSetupIsNamed(t *testing.T) {
	t.Parallel()
	q := newQueue(t, jetstream.ConsumerConfig{})
	_, err := q.js.CreateStream(t.Context(), jetstream.StreamConfig{Name: "LOG"})
	check(t, err)
	_, err = q.js.CreateOrUpdateConsumer(t.Context(), "LOG", jetstream.ConsumerConfig{Durable: "all", AckPolicy: jetstream.AckAllPolicy})
	check(t, err)
	for want, w := range map[string]Worker{
		"JetStream is nil":     {Handler: succeed},
		"Handler is nil":       {JetStream: q.js},
		"Patience is negative": {JetStream: q.js, Handler: succeed, Patience: -1},
		`stream ""`:            {JetStream: q.js, Handler: succeed},
		`consumer "nobody"`:    {JetStream: q.js, Handler: succeed, Stream: "JOBS", Consumer: "nobody"},
		"needs AckExplicit":    {JetStream: q.js, Handler: succeed, Stream: "LOG", Consumer: "all"},
	} {
		if err := w.Run(t.Context()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestWanted(t *testing.T) {
	for name, c := range map[string]struct {
		stats               stride.Stats
		held, waiting, want int
	}{
		"idle":                      {stride.Stats{Limit: 8}, 0, 0, 9},
		"slow tasks, one waiting":   {stride.Stats{Limit: 8, Running: 8, Throughput: 1}, 9, 1, 0},
		"slow tasks, none waiting":  {stride.Stats{Limit: 8, Running: 8, Throughput: 1}, 8, 0, 1},
		"others fill the limiter":   {stride.Stats{Limit: 8, Running: 8}, 0, 0, 1},
		"paused after refusals":     {stride.Stats{Limit: 8}, 9, 9, 0},
		"the limit has fallen":      {stride.Stats{Limit: 2, Running: 8}, 8, 0, 1},
		"quick tasks":               {stride.Stats{Limit: 8, Running: 8, Throughput: 400}, 13, 5, 15},
		"quick tasks, enough ahead": {stride.Stats{Limit: 8, Running: 8, Throughput: 400}, 23, 15, 0},
		"tiny tasks":                {stride.Stats{Limit: 2, Running: 2, Throughput: 1e12}, 2, 0, mostAhead},
	} {
		if got := wanted(c.stats, c.held, c.waiting); got != c.want {
			t.Errorf("%s: got %d, want %d", name, got, c.want)
		}
	}
}

func TestDefaultRetryDelayDoublesUpToAMinute(t *testing.T) {
	for delivery, about := range map[int]time.Duration{1: time.Second, 4: 8 * time.Second, 7: time.Minute, 1 << 30: time.Minute} {
		if d := defaultRetryDelay(delivery); d < about*3/4 || d > about*5/4 {
			t.Errorf("delivery %d: got %v, want about %v", delivery, d, about)
		}
	}
}

func TestBackOffShortensTheDeadline(t *testing.T) {
	if d := extendEvery(&jetstream.ConsumerConfig{AckWait: time.Minute, BackOff: []time.Duration{time.Minute, time.Second}}); d != time.Second/4 {
		t.Errorf("got %v", d)
	}
}
