// Package stridenats consumes a NATS JetStream work queue with a limit that
// sizes itself in each process.
//
// Delivery is at least once: a message is acknowledged only after its handler
// has returned nil, and the server delivers any other again, up to the
// consumer's MaxDeliver. So a handler must be safe to run twice on one message.
package stridenats

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/stride-go/stride"
)

const (
	defaultDrainTimeout = 30 * time.Second
	// serverTimeout bounds a round trip to the server.
	serverTimeout = 5 * time.Second
	// rereadEvery is how often a worker with messages reads the consumer's settings.
	rereadEvery = time.Second
)

// ErrDrainTimeout is the cause with which handlers are cancelled when they
// outlast [Worker.DrainTimeout], and what [Worker.Run] then returns.
var ErrDrainTimeout = errors.New("stridenats: the drain timed out")

// A Worker runs a handler on the messages of one pull consumer. Any number of
// Workers, in any number of processes, may share the consumer. Its fields must
// not change while it runs.
type Worker struct {
	JetStream jetstream.JetStream

	// Stream and Consumer name a pull consumer that exists and has
	// [jetstream.AckExplicitPolicy]. Its settings may change while Run runs. If it
	// has priority groups, the worker joins the first.
	Stream, Consumer string

	// Handler does a message's work, and need not acknowledge it. An error or a
	// panic is a failure. After [stride.Overloaded] the limit falls and the message
	// is tried again in this process, as by [stride.Consume], on the same delivery.
	// A handler may call Term on a message that can never succeed.
	Handler func(ctx context.Context, msg jetstream.Msg) error

	// Limiter limits the handlers that run at once. If it is nil, each Run has a
	// self-sizing one.
	Limiter *stride.Limiter

	// RetryDelay is how long the server should hold back a message that has failed
	// on the given delivery, counted from 1. If it is nil, the delay is about a
	// second, and doubles with each delivery up to about a minute. The consumer's
	// BackOff does not add to it.
	RetryDelay func(delivery int) time.Duration

	// Patience is how long messages are kept while the handler refuses them all, as
	// for [stride.Patience]. After that, and until a success, a refusal is a failure,
	// and one message a second is fetched. 0 means two minutes.
	Patience time.Duration

	// DrainTimeout is how long the fetched messages have to finish once Run's
	// context is done. 0 means 30 seconds, and a negative one no time.
	DrainTimeout time.Duration

	// OnError is told, one call at a time, of each failed delivery, as a
	// [*Failure], and of trouble with the server that Run will try to ride out.
	// If it is nil, they go to [slog.Default].
	OnError func(error)
}

// Run handles messages until ctx is done, and then drains: it fetches no more,
// finishes those that it holds, flushes their acknowledgements and returns nil.
// Handlers get ctx's values but not its cancellation. When DrainTimeout has
// passed they are cancelled, and unfinished messages are handed back.
//
// Run outlasts a restart of the server. It drains and returns an error if the
// consumer is deleted or the connection is closed for good. Every handler has
// returned when it does.
func (w *Worker) Run(ctx context.Context) error {
	switch {
	case w.JetStream == nil:
		return errors.New("stridenats: Worker.JetStream is nil")
	case w.Handler == nil:
		return errors.New("stridenats: Worker.Handler is nil")
	case w.Patience < 0:
		return errors.New("stridenats: Worker.Patience is negative")
	}
	r := &run{Worker: *w, held: newHeld()}
	consumer, err := r.lookUp(ctx)
	if err != nil {
		return err
	}
	r.consumer = consumer
	if policy := r.config.Load().AckPolicy; policy != jetstream.AckExplicitPolicy {
		return fmt.Errorf("stridenats: consumer %q has the policy %v, and needs AckExplicit", w.Consumer, policy)
	}
	if r.Limiter == nil {
		r.Limiter = new(stride.Limiter)
	}
	if r.RetryDelay == nil {
		r.RetryDelay = defaultRetryDelay
	}
	if r.DrainTimeout == 0 {
		r.DrainTimeout = defaultDrainTimeout
	}
	if r.OnError == nil {
		r.OnError = func(err error) { slog.ErrorContext(ctx, "stridenats", "error", err) }
	}
	err = r.consume(ctx)
	if flushErr := w.JetStream.Conn().FlushTimeout(serverTimeout); err == nil && flushErr != nil {
		return fmt.Errorf("stridenats: flushing acknowledgements: %w", flushErr)
	}
	return err
}

// lookUp finds the consumer, and notes its present settings.
func (r *run) lookUp(ctx context.Context) (jetstream.Consumer, error) {
	ctx, cancel := context.WithTimeout(ctx, serverTimeout)
	defer cancel()
	consumer, err := r.JetStream.Consumer(ctx, r.Stream, r.Consumer)
	if err != nil {
		return nil, fmt.Errorf("stridenats: consumer %q of stream %q: %w", r.Consumer, r.Stream, err)
	}
	r.config.Store(&consumer.CachedInfo().Config)
	return consumer, nil
}

// followSettings polls until ctx is done, since the server does not announce a change.
func (r *run) followSettings(ctx context.Context) {
	for sleep(ctx, rereadEvery, nil) {
		if count, _ := r.held.counts(); r.fetched.Swap(false) || count > 0 {
			_, _ = r.lookUp(ctx) // If the consumer is out of reach, fetching says so.
		}
	}
}

// sleep waits for d, or for a value on wake. It reports whether ctx is still live.
func sleep(ctx context.Context, d time.Duration, wake <-chan struct{}) bool {
	select {
	case <-time.After(d):
	case <-wake:
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

// A run is the state of one call of Run.
type run struct {
	Worker    // with the defaults filled in
	consumer  jetstream.Consumer
	config    atomic.Pointer[jetstream.ConsumerConfig]
	fetched   atomic.Bool  // a message has come since followSettings last looked
	refused   atomic.Int64 // messages in a row that have failed with a refusal
	held      *held
	reporting sync.Mutex // held during OnError
}

// consume has three stages: fetching lasts as long as intake, handlers as long as
// work, and deadlines are extended until the last handler has returned.
func (r *run) consume(ctx context.Context) error {
	intake, endIntake := context.WithCancel(ctx)
	work, endWork := context.WithCancelCause(context.WithoutCancel(ctx))
	holding, endHolding := context.WithCancel(context.WithoutCancel(ctx))
	var background sync.WaitGroup
	defer func() {
		endIntake()
		endHolding()
		background.Wait()
		endWork(nil)
	}()
	background.Go(func() { r.followSettings(holding) })
	background.Go(func() {
		for sleep(holding, extendEvery(r.config.Load()), nil) {
			r.held.extend()
		}
	})
	background.Go(func() {
		<-intake.Done()
		if sleep(holding, r.DrainTimeout, nil) {
			endWork(ErrDrainTimeout)
		}
	})

	var fetchErr error
	source := func(stopped context.Context, yield func(*delivery) bool) error {
		defer endIntake()
		defer context.AfterFunc(stopped, endIntake)()
		fetchErr = r.fetchAll(intake, func(msg jetstream.Msg) {
			r.fetched.Store(true)
			if d := r.held.add(msg); d != nil {
				yield(d)
			}
		})
		return nil
	}
	// The source bounds what it fetches, and must not block with messages unread:
	// hence no Buffer. Failures have gone to OnError, and what is undone is still held.
	defer r.held.handBack()
	_ = stride.Consume(work, source, r.try, stride.WithLimiter(r.Limiter), stride.Buffer(math.MaxInt),
		stride.Patience(r.Patience), stride.KeepGoing(), stride.Recover(), stride.OnError(r.fail))
	if count, _ := r.held.counts(); count > 0 {
		return errors.Join(fetchErr, ErrDrainTimeout)
	}
	return fetchErr
}

func (r *run) report(err error) {
	r.reporting.Lock()
	defer r.reporting.Unlock()
	r.OnError(err)
}
