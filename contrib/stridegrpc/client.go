package stridegrpc

import (
	"context"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/stride-go/stride"
	"github.com/stride-go/stride/internal/engine"
	"github.com/stride-go/stride/internal/gate"
	"github.com/stride-go/stride/internal/keyed"
	"github.com/stride-go/stride/internal/retry"
)

// A Client sends each gRPC server as many calls as it can take, and sends a call again if the
// server answers that it is busy. Its methods [Client.Unary] and [Client.Stream] are the interceptors.
//
// Each target, as given to [grpc.NewClient], has a limiter of its own, which all the servers behind that
// name share. A call beyond the limit waits for its turn, or until its context ends.
// [stride.WithPriority] lets it go first.
//
// # When the server is busy
//
// [Refused] says which errors are refusals. After one, the Client slows down, and holds back calls to the target
// for as long as the server asks. A wait that comes with ResourceExhausted holds back only the calls with the same
// "authorization" in their context's metadata. Tries and waits follow the rules of httplimit.Transport.
// A call that finds no connection is not refused. It fails at once, unless it has [grpc.WaitForReady].
//
// A refused unary call is sent again only if that is safe, which it is when:
//
//   - a [Server] has refused it, so its handler did not run;
//   - the method's idempotency_level in its .proto file is IDEMPOTENT or NO_SIDE_EFFECTS; or
//   - the field Idempotent says so.
//
// It never is if the server forbids it, with a grpc-retry-pushback-ms that is negative or malformed.
// A retry policy in the service config works inside each try, so the two counts multiply.
// Use one or the other for a method.
//
// The caller gets the error of the last try, unchanged. A call that finds a wait under way which it cannot sit
// out fails without being sent. Its error has the code of that refusal, and matches [stride.ErrOverloaded].
//
// The zero value is ready for use. A Client is safe for concurrent use, and calls its function
// fields from many goroutines. Do not copy it or change its fields after first use.
type Client struct {
	// NewLimiter returns the limiter for a target. If it is nil or returns nil, the target gets a
	// limiter with the default bounds. Idle targets are forgotten, like the keys of a [stride.KeyedLimiter].
	NewLimiter func(target string) *stride.Limiter

	// Idempotent, if it is not nil, names more methods that are safe to repeat even if the
	// server has done their work. A method is named as in "/shop.Orders/Get".
	Idempotent func(method string) bool

	// MaxTries, if it is not zero, is the most times that a call is sent.
	MaxTries int

	// Patience is how long to keep trying a target that refuses everything. Zero means that of
	// the task that makes the call, or else about 2.5 seconds. See [stride.Patience].
	Patience time.Duration

	// Timeout, if it is not zero, limits each try of a unary call. Waiting for a turn or between tries does
	// not count. A try that runs out of time fails with the code DeadlineExceeded, and is not repeated.
	Timeout time.Duration

	// Refused reports whether an error means that the server is busy, and how long to wait.
	// If it is nil, the function [Refused] is used.
	Refused func(err error, trailer metadata.MD) (retryAfter time.Duration, refused bool)

	targets keyed.Set
}

// Unary is a [grpc.UnaryClientInterceptor]. It waits until the limit allows another call, makes
// it, and makes it again if it is refused. If ctx ends during a wait, the error's code is
// Canceled or DeadlineExceeded.
func (c *Client) Unary(ctx context.Context, method string, req, reply any, conn *grpc.ClientConn, invoke grpc.UnaryInvoker, opts ...grpc.CallOption) error {
	x := &exchange{client: c, method: method, req: req, reply: reply, conn: conn, invoke: invoke, opts: opts}
	err := c.do(ctx, conn, engine.Lone{Try: x.try, Again: x.again})
	if x.sent {
		return x.err
	}
	return err
}

// Stream is a [grpc.StreamClientInterceptor]. It waits for a turn as [Client.Unary] does, and opens the
// stream. The stream then does not count, and the Client neither sees how it ends nor repeats it.
// A retry policy in the service config can repeat a refused stream.
func (c *Client) Stream(ctx context.Context, desc *grpc.StreamDesc, conn *grpc.ClientConn, method string, open grpc.Streamer, opts ...grpc.CallOption) (grpc.ClientStream, error) {
	err := c.do(ctx, conn, engine.Lone{Try: func(_ context.Context, place *gate.Place) error {
		place.Release(gate.Report{}) // Opening a stream does not show that the server takes it.
		return engine.ErrPlaceTaken
	}})
	if err != nil {
		return nil, err
	}
	return open(ctx, desc, conn, method, opts...)
}

// do runs task under the limit of conn's target.
func (c *Client) do(ctx context.Context, conn *grpc.ClientConn, task engine.Lone) error {
	switch {
	case c.MaxTries < 0:
		return status.Errorf(codes.Internal, "stridegrpc: MaxTries is negative: %d", c.MaxTries)
	case c.Patience < 0:
		return status.Errorf(codes.Internal, "stridegrpc: Patience is negative: %v", c.Patience)
	case c.Timeout < 0:
		return status.Errorf(codes.Internal, "stridegrpc: Timeout is negative: %v", c.Timeout)
	}
	md, _ := metadata.FromOutgoingContext(ctx)
	if credentials := md["authorization"]; len(credentials) > 0 {
		task.Account = retry.AccountOf(credentials[0])
	}
	target := c.targets.Enter(conn.Target())
	defer target.Leave()
	cfg := engine.Config{Insists: true}
	cfg.Policy = retry.Policy{Retries: c.MaxTries - 1, Patience: c.Patience, MayDrop: true}
	e := cfg.Do(ctx, target.Gate(c.newGate), task)
	if e.Cancelled() {
		return status.FromContextError(ctx.Err()).Err()
	}
	return e.Err
}

func (c *Client) newGate(target any) *gate.Gate {
	if c.NewLimiter == nil {
		return nil
	}
	return (*gate.Gate)(c.NewLimiter(target.(string)))
}
