package stridenats

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/stride-go/stride"
	"github.com/stride-go/stride/internal/retry"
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
	d.failed = true // It stays so after a panic.
	if err := r.Handler(ctx, d.msg); err != nil {
		if wait, refused := retry.Find(err); refused {
			if wait > 0 {
				r.pause.extend(wait)
				d.waits++
			}
			d.failed = d.waits >= mostWaits
		}
		return err
	}
	r.refused.Store(0)
	r.held.remove(d)
	r.checkAnswer(d.msg.Ack())
	return nil
}

// giveUp takes a message that stride will not try again. If that is only because of a
// pause, the message is set aside: to hand it back would use up a delivery.
func (r *run) giveUp(e *stride.ItemError) {
	d, wait := e.Item.(*delivery), max(askedWait(e.Err), r.pause.left())
	if d.failed || wait == 0 {
		r.fail(d, e.Err, wait)
		return
	}
	r.pause.extend(deadPause) // If another user of the limiter caused the pause, its end is unknown.
	r.held.setAside(d)
}

// fail hands a message back for at least wait. The server keeps to MaxDeliver. Term
// is not sent on the last delivery, since a work queue would delete the message.
func (r *run) fail(d *delivery, err error, wait time.Duration) {
	config := r.config.Load()
	f := &Failure{Msg: d.msg, Delivery: int(d.number.Load()), Err: err}
	f.Last = config.MaxDeliver > 0 && f.Delivery >= config.MaxDeliver
	if errors.Is(err, stride.ErrOverloaded) {
		r.refused.Add(1)
	} else {
		r.refused.Store(0)
	}
	r.report(f) // first, so that OnError can still answer for the message itself
	var delay time.Duration
	if !f.Last {
		delay = max(r.RetryDelay(f.Delivery), wait)
	}
	r.held.remove(d)
	r.checkAnswer(r.nak(d.msg, delay, backOffExcess(config, f.Delivery)))
}

// handBack lets other workers have the remaining messages, at once or when the pause is over.
func (r *run) handBack() {
	for _, d := range r.held.removeAll() {
		excess := backOffExcess(r.config.Load(), int(d.number.Load()))
		_ = r.nak(d.msg, r.pause.left(), excess) // Failing that, it comes again at its deadline.
	}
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
