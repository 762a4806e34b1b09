package stridegrpc

import (
	"context"
	"slices"
	"strings"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/peer"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
	"google.golang.org/protobuf/types/descriptorpb"

	"github.com/stride-go/stride/internal/gate"
	"github.com/stride-go/stride/internal/retry"
)

// An exchange is the tries of one unary call.
type exchange struct {
	client     *Client
	method     string
	req, reply any
	conn       *grpc.ClientConn
	invoke     grpc.UnaryInvoker
	opts       []grpc.CallOption

	sent bool  // a try has been made, and no other is due
	err  error // of that try
}

// try makes the call. Its result is for the limiter, and x.err is for the caller.
func (x *exchange) try(ctx context.Context, place *gate.Place) error {
	timed := ctx
	if x.client.Timeout > 0 {
		var cancel context.CancelFunc
		timed, cancel = context.WithTimeout(ctx, x.client.Timeout)
		defer cancel()
	}
	var trailer metadata.MD
	var server peer.Peer
	opts := append(slices.Clip(x.opts), grpc.Trailer(&trailer), grpc.Peer(&server))
	x.err = x.invoke(timed, x.method, x.req, x.reply, x.conn, opts...)
	x.sent = true
	if x.err == nil {
		return nil
	}
	code := status.Code(x.err)
	if ctx.Err() != nil && (code == codes.Canceled || code == codes.DeadlineExceeded) {
		return ctx.Err()
	}
	if code == codes.Unavailable && server.Addr == nil {
		return retry.Last(x.err) // There is no connection. gRPC paces its dials, and meanwhile calls should fail at once.
	}
	if err := x.refusal(trailer); err != nil {
		return err
	}
	if serversFault(code) || code == codes.ResourceExhausted { // Some servers shed load with the bare code.
		return retry.Last(x.err)
	}
	place.Untime() // A call that is turned away comes back quickly at any load, which must not pass for room.
	return nil
}

func (x *exchange) again() bool {
	x.sent = false
	return true
}

// refusal returns x.err marked as a refusal, or nil if it is none.
func (x *exchange) refusal(trailer metadata.MD) error {
	tell := x.client.Refused
	if tell == nil {
		tell = Refused
	}
	after, refused := tell(x.err, trailer)
	if !refused {
		return nil
	}
	err := retry.Mark(x.err, after)
	if status.Code(x.err) == codes.ResourceExhausted {
		err = retry.Own(err)
	}
	if !x.repeatable(trailer) {
		err = retry.Last(err)
	}
	return err
}

func (x *exchange) repeatable(trailer metadata.MD) bool {
	if forbidsRetry(trailer) {
		return false
	}
	allowed := x.client.Idempotent != nil && x.client.Idempotent(x.method)
	return allowed || slices.Contains(trailer[unservedKey], x.method) || declaredIdempotent(x.method)
}

// declaredIdempotent looks in the descriptors that generated code has registered.
func declaredIdempotent(method string) bool {
	name := strings.ReplaceAll(strings.TrimPrefix(method, "/"), "/", ".")
	descriptor, err := protoregistry.GlobalFiles.FindDescriptorByName(protoreflect.FullName(name))
	if err != nil {
		return false
	}
	options, _ := descriptor.Options().(*descriptorpb.MethodOptions)
	return options.GetIdempotencyLevel() != descriptorpb.MethodOptions_IDEMPOTENCY_UNKNOWN
}
