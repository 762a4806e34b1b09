// Package stridenats handles the messages of a NATS JetStream work queue. Each process
// finds out by itself how many messages to handle at once.
//
//	w := stridenats.Worker{JetStream: js, Stream: "JOBS", Consumer: "workers", Handler: handle}
//	err := w.Run(ctx)
//
// A message is acknowledged only after its handler has returned nil. Otherwise the server
// delivers it again, up to the consumer's MaxDeliver times in all. An acknowledgement can
// also be lost, so a handler must be safe to run twice on the same message.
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

// ErrDrainTimeout is returned by [Worker.Run] if messages are still unfinished after
// [Worker.DrainTimeout]. It is also the cause with which their handlers' context is cancelled.
var ErrDrainTimeout = errors.New("stridenats: the drain timed out")

// A Worker runs a handler on the messages of one pull consumer. Any number of
// Workers, in any number of processes, may share the consumer. Do not change a
// Worker's fields while it runs.
type Worker struct {
	// JetStream is the connection to the server. It is required.
	JetStream jetstream.JetStream

	// Stream and Consumer name an existing pull consumer, which must have
	// [jetstream.AckExplicitPolicy]. You may change its settings while the worker runs.
	// If it has priority groups, the worker joins the first.
	Stream, Consumer string

	// Handler does the work for one message. If it returns nil, the worker acknowledges the
	// message. If it returns an error or panics, the server delivers the message again after
	// RetryDelay. Call msg.Term for a message that can never succeed.
	//
	// Return [stride.Overloaded] if a service that the handler calls is busy. The worker then
	// slows down and runs the handler again, as [stride.Consume] would. The message stays in
	// this process meanwhile, so this does not count towards MaxDeliver. During a retryAfter the
	// worker keeps its messages, and runs and fetches none.
	Handler func(ctx context.Context, msg jetstream.Msg) error

	// Limiter limits how many handlers run at once. If it is nil, each call of Run
	// uses a new one with the default bounds.
	Limiter *stride.Limiter

	// RetryDelay returns how long the server should wait before it delivers a failed message
	// again. delivery is 1 after the first delivery. If RetryDelay is nil, the delay starts at
	// about a second and doubles up to about a minute. The consumer's BackOff is not added to it.
	// A longer retryAfter of [stride.Overloaded] replaces it.
	RetryDelay func(delivery int) time.Duration

	// Patience is how long the worker keeps its messages while Handler returns
	// [stride.Overloaded] for all of them. Zero means two minutes, or a few seconds if no
	// message has succeeded yet. After that time, and until the next success, Overloaded counts
	// as an ordinary failure, and the worker slows to one message a second. But a retryAfter
	// fails no message that has had fewer than nine of them. See [stride.Patience].
	Patience time.Duration

	// DrainTimeout is how long the messages already fetched have to finish once Run's
	// context is done. Zero means 30 seconds, and a negative value gives them no time.
	DrainTimeout time.Duration

	// OnError is called with a [*Failure] each time a message fails. It also gets the errors
	// in talking to the server that Run expects to recover from. The calls do not overlap.
	// If OnError is nil, the errors are logged to [slog.Default].
	OnError func(error)
}

// Run handles messages until ctx is done, and then shuts down gracefully. It stops
// fetching, finishes the messages that it has, sends their acknowledgements and returns nil.
//
// Handlers see ctx's values, but are not cancelled with it. They are cancelled DrainTimeout
// later. Run then hands the unfinished messages back to the server and returns [ErrDrainTimeout].
//
// Run keeps going when the server restarts. If the consumer is deleted or the connection is
// closed for good, it shuts down in the same way and returns the error. It never returns
// while a handler is running.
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
	pause     pause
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
		fetchErr = r.fetchAll(intake, func(d *delivery) { yield(d) })
		return nil
	}
	// The source bounds what it fetches, and must not block with messages unread:
	// hence no Buffer. Failures have gone to OnError, and what is undone is still held.
	defer r.handBack()
	_ = stride.Consume(work, source, r.try, stride.WithLimiter(r.Limiter), stride.Buffer(math.MaxInt),
		stride.Patience(r.Patience), stride.KeepGoing(), stride.Recover(), stride.OnError(r.giveUp))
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
