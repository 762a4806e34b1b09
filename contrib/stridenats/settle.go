package stridenats

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/stride-go/stride"
)

// A Failure is the error that [Worker.OnError] gets when the handler fails on a message.
type Failure struct {
	Msg      jetstream.Msg
	Delivery int   // how many times the message has been delivered, including this time
	Last     bool  // whether MaxDeliver is reached, so that the message will not come again
	Err      error // the handler's error, or a [*stride.PanicError]
}

func (f *Failure) Error() string {
	last := ""
	if f.Last {
		last = ", the last"
	}
	return fmt.Sprintf("stridenats: message on %q, delivery %d%s: %v", f.Msg.Subject(), f.Delivery, last, f.Err)
}

func (f *Failure) Unwrap() error { return f.Err }

// try runs the handler once, and acknowledges a success.
func (r *run) try(ctx context.Context, d *delivery) error {
	r.held.setRunning(d, true)
	defer r.held.setRunning(d, false)
	if err := r.Handler(ctx, d.msg); err != nil {
		return err
	}
	r.refused.Store(0)
	r.held.remove(d)
	r.checkAnswer(d.msg.Ack())
	return nil
}

// fail gives a message back, with a delay. The server keeps to MaxDeliver. Term
// is not sent on the last delivery, since a work queue would delete the message.
func (r *run) fail(e *stride.ItemError) {
	d, config := e.Item.(*delivery), r.config.Load()
	f := &Failure{Msg: d.msg, Delivery: int(d.number.Load()), Err: e.Err}
	f.Last = config.MaxDeliver > 0 && f.Delivery >= config.MaxDeliver
	if errors.Is(e.Err, stride.ErrOverloaded) {
		r.refused.Add(1)
	} else {
		r.refused.Store(0)
	}
	r.report(f) // first, so that OnError can still answer for the message itself
	var delay time.Duration
	if !f.Last {
		delay = r.RetryDelay(f.Delivery)
	}
	r.held.remove(d)
	r.checkAnswer(r.nak(d.msg, delay, backOffExcess(config, f.Delivery)))
}

// backOffExcess is what the server adds to the delay of a negative acknowledgement.
// It backdates the message by AckWait, but then waits for the delivery's BackOff.
func backOffExcess(config *jetstream.ConsumerConfig, delivery int) time.Duration {
	if len(config.BackOff) == 0 {
		return 0
	}
	return config.BackOff[min(delivery, len(config.BackOff))-1] - config.AckWait
}

// nak has msg delivered again after delay, by a server that adds excess to what it is told.
func (r *run) nak(msg jetstream.Msg, delay, excess time.Duration) error {
	switch {
	case delay <= 0:
		return msg.Nak()
	case delay > excess:
		return msg.NakWithDelay(delay - excess)
	}
	// The server takes a negative delay, but the client sends none.
	if err := msg.InProgress(); err != nil { // It fails if msg has been answered.
		return err
	}
	return r.JetStream.Conn().Publish(msg.Reply(), fmt.Appendf(nil, `-NAK {"delay": %d}`, delay-excess))
}

// checkAnswer reports an answer that could not be sent. The message then comes again.
func (r *run) checkAnswer(err error) {
	if err != nil && !errors.Is(err, jetstream.ErrMsgAlreadyAckd) {
		r.report(fmt.Errorf("stridenats: answering for a message: %w", err))
	}
}

// defaultRetryDelay has jitter, so that messages that failed together do not return together.
func defaultRetryDelay(delivery int) time.Duration {
	d := min(time.Second<<min(delivery-1, 6), time.Minute)
	return d*3/4 + rand.N(d/2)
}
