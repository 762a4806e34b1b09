package stridegrpc_test

import (
	"context"
	"net"
	"testing"
	"testing/synctest"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/health"
	"google.golang.org/grpc/health/grpc_health_v1"
	pb "google.golang.org/grpc/interop/grpc_testing"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/test/bufconn"

	"github.com/stride-go/stride/contrib/stridegrpc"
)

const (
	emptyCall   = pb.TestService_EmptyCall_FullMethodName
	pushbackKey = "grpc-retry-pushback-ms"
)

// A service calls handle for each call of EmptyCall, and at the start of each FullDuplexCall, which then echoes.
type service struct {
	pb.UnimplementedTestServiceServer
	handle func(context.Context) error
}

func (s service) EmptyCall(ctx context.Context, _ *pb.Empty) (*pb.Empty, error) {
	return new(pb.Empty), s.handle(ctx)
}

func (s service) FullDuplexCall(stream pb.TestService_FullDuplexCallServer) error {
	err := s.handle(stream.Context())
	for err == nil {
		_, err = stream.Recv()
		if err == nil {
			err = stream.Send(new(pb.StreamingOutputCallResponse))
		}
	}
	return err
}

// A peer is a connection to a real server, in memory so that it works in a synctest bubble.
type peer struct{ *grpc.ClientConn }

// connect serves handle until the test ends. limit may be nil.
func connect(t *testing.T, limit *stridegrpc.Server, handle func(context.Context) error, opts ...grpc.DialOption) peer {
	options := []grpc.ServerOption{grpc.WaitForHandlers(true), grpc.UnknownServiceHandler(func(_ any, s grpc.ServerStream) error {
		return handle(s.Context())
	})}
	if limit != nil {
		options = append(options, grpc.ChainUnaryInterceptor(limit.Unary), grpc.ChainStreamInterceptor(limit.Stream))
	}
	server, listener := grpc.NewServer(options...), bufconn.Listen(1<<20)
	pb.RegisterTestServiceServer(server, service{handle: handle})
	grpc_health_v1.RegisterHealthServer(server, health.NewServer())
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(server.Stop)
	conn, err := grpc.NewClient("passthrough:///"+t.Name(), append(opts,
		grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) { return listener.DialContext(ctx) }))...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close() })
	return peer{conn}
}

func through(c *stridegrpc.Client) []grpc.DialOption {
	return []grpc.DialOption{grpc.WithChainUnaryInterceptor(c.Unary), grpc.WithChainStreamInterceptor(c.Stream)}
}

func (p peer) call(ctx context.Context, opts ...grpc.CallOption) error {
	_, err := pb.NewTestServiceClient(p).EmptyCall(ctx, new(pb.Empty), opts...)
	return err
}

// start makes a call, and returns once that has ended or has to wait.
func (p peer) start(ctx context.Context) <-chan error {
	done := make(chan error, 1)
	go func() { done <- p.call(ctx) }()
	synctest.Wait()
	return done
}

// echo opens a stream, waits for one answer, and leaves the stream open.
func (p peer) echo(ctx context.Context) (trailer metadata.MD, err error) {
	stream, err := pb.NewTestServiceClient(p).FullDuplexCall(ctx)
	if err != nil {
		return nil, err
	}
	_ = stream.Send(new(pb.StreamingOutputCallRequest)) // Recv has the error.
	if _, err := stream.Recv(); err != nil {
		return stream.Trailer(), err
	}
	return nil, nil
}

func with(ctx context.Context, key, value string) context.Context {
	return metadata.AppendToOutgoingContext(ctx, key, value)
}

func incoming(ctx context.Context, key string) string {
	return append(metadata.ValueFromIncomingContext(ctx, key), "")[0]
}

func succeed(context.Context) error { return nil }

func hang(ctx context.Context) error {
	<-ctx.Done()
	return ctx.Err()
}

func bubble(t *testing.T, name string, test func(*testing.T)) {
	t.Run(name, func(t *testing.T) { synctest.Test(t, test) })
}
