package stridegrpc

import (
	"cmp"
	"context"
	"strconv"
	"strings"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/stride-go/stride"
	"github.com/stride-go/stride/internal/admit"
	"github.com/stride-go/stride/internal/gate"
)

const (
	healthService = "/grpc.health.v1.Health/"

	// A client cancels its call at the deadline, and that races with the server's own timer.
	// So a cancellation within deadlineSlack of the deadline is a timeout.
	deadlineSlack = 10 * time.Millisecond
)

var errOverloaded = status.Error(codes.Unavailable, "the server is overloaded")

// A Server protects a gRPC server from overload by limiting how many calls it serves at
// once. Its methods [Server.Unary] and [Server.Stream] are the interceptors.
//
// Calls wait, and are let in or refused, by the rules of httplimit.Handler. A refused call
// gets the code Unavailable, and "grpc-retry-pushback-ms: 1000" in its trailer. So a client with a
// retry policy for that code tries again after a second. The trailer also tells a [Client] that the
// handler did not run, so put interceptors whose work must not be repeated after these.
//
// The limiter learns from how long unary calls take and from how many fail. A panic is a failure, and
// passes through unchanged. So are the codes Unknown, DeadlineExceeded, Internal, Unavailable and DataLoss,
// unless the client has cancelled the call before its deadline. Any other error is the client's fault, and is no sign
// that more calls at once would be safe.
//
// Calls of the standard health service, grpc.health.v1.Health, are never limited. Refusing
// them would get a busy server restarted.
//
// The zero value is ready for use. A Server is safe for concurrent use, and calls its function
// fields from many goroutines. Do not copy it or change its fields after first use.
type Server struct {
	// Limiter holds the limit. If it is nil, the Server uses one of its own, with the default
	// bounds. Set it to choose other bounds, or to read its Stats. Handlers may use the
	// same Limiter for their own work, if they pass on the call's context.
	Limiter *stride.Limiter

	// MaxWait is the longest that a call waits to be let in. Zero means 100 ms, and a
	// negative value means that no call waits.
	MaxWait time.Duration

	// Priority, if it is not nil, gives a call its [stride.WithPriority], which its handler's
	// context has too. The lowest is refused first. A method is named as in "/shop.Orders/Get".
	// If Priority is nil, a call keeps the priority that an earlier interceptor gave it.
	Priority func(ctx context.Context, method string) int

	// Tenant, if it is not nil, says whose call this is. Within one priority, the tenant with the
	// fewest calls running goes first, so a flood from one costs the others nothing. Take the
	// name from something that clients cannot choose freely.
	Tenant func(ctx context.Context, method string) string

	own   stride.Limiter
	queue admit.Queue
}

// Unary is a [grpc.UnaryServerInterceptor]. It waits until the limit allows another
// call and calls handler, or else refuses the call.
func (s *Server) Unary(ctx context.Context, req any, info *grpc.UnaryServerInfo, handler grpc.UnaryHandler) (any, error) {
	if strings.HasPrefix(info.FullMethod, healthService) {
		return handler(ctx, req)
	}
	request, err := s.admit(s.ranked(ctx, info.FullMethod), info.FullMethod)
	if err != nil {
		return nil, err
	}
	report := gate.Failure // unless handler returns
	defer func() { request.Release(report) }()
	reply, err := handler(request.Context(), req)
	report = verdict(ctx, err)
	return reply, err
}

// Stream is a [grpc.StreamServerInterceptor]. It lets a stream in or refuses it as [Server.Unary]
// does a call. From then on the stream does not count; see the package documentation.
func (s *Server) Stream(srv any, stream grpc.ServerStream, info *grpc.StreamServerInfo, handler grpc.StreamHandler) error {
	if strings.HasPrefix(info.FullMethod, healthService) {
		return handler(srv, stream)
	}
	ctx := s.ranked(stream.Context(), info.FullMethod)
	request, err := s.admit(ctx, info.FullMethod)
	if err != nil {
		return err
	}
	request.Release(gate.Report{})
	return handler(srv, rankedStream{stream, ctx})
}

func (s *Server) ranked(ctx context.Context, method string) context.Context {
	if s.Priority == nil {
		return ctx
	}
	return stride.WithPriority(ctx, s.Priority(ctx, method))
}

type rankedStream struct {
	grpc.ServerStream
	ctx context.Context
}

func (s rankedStream) Context() context.Context { return s.ctx }

// admit returns the call's place, or the error to answer it with.
func (s *Server) admit(ctx context.Context, method string) (*admit.Request, error) {
	tenant := ""
	if s.Tenant != nil {
		tenant = s.Tenant(ctx, method)
	}
	request := new(admit.Request)
	if s.queue.Admit(ctx, request, (*gate.Gate)(cmp.Or(s.Limiter, &s.own)), tenant, s.MaxWait) {
		return request, nil
	}
	if err := ctx.Err(); err != nil {
		return nil, status.FromContextError(err).Err()
	}
	// No header may be set, since gRPC retries only a call that is answered with a trailer alone.
	wait := strconv.FormatInt(admit.RetryAfter.Milliseconds(), 10)
	_ = grpc.SetTrailer(ctx, metadata.Pairs(pushbackKey, wait, unservedKey, method)) // It fails if the client has gone.
	return nil, errOverloaded
}

// verdict says how a call ended. One whose client has gone counts nowhere, unless it was
// answered anyway or ran out of time: those are the slow ones that show an overload.
func verdict(ctx context.Context, err error) gate.Report {
	if err == nil {
		return gate.Success
	}
	if ctx.Err() != nil {
		if deadline, ok := ctx.Deadline(); ok && time.Until(deadline) < deadlineSlack {
			return gate.Failure
		}
		return gate.Report{}
	}
	if serversFault(status.Code(err)) {
		return gate.Failure
	}
	// A call that is turned away comes back quickly at any load, which must not pass for room.
	return gate.Report{Succeeded: 1, NoSample: true}
}
