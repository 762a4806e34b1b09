package stridegrpc_test

import (
	"context"
	"fmt"
	"log"
	"net"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	pb "google.golang.org/grpc/interop/grpc_testing"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/stride-go/stride"
	"github.com/stride-go/stride/contrib/stridegrpc"
)

func Example() {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		log.Fatal(err)
	}
	guard := new(stridegrpc.Server)
	server := grpc.NewServer(grpc.ChainUnaryInterceptor(guard.Unary), grpc.ChainStreamInterceptor(guard.Stream))
	pb.RegisterTestServiceServer(server, service{handle: succeed})
	go func() { _ = server.Serve(listener) }()
	defer server.Stop()

	target, credentials := listener.Addr().String(), grpc.WithTransportCredentials(insecure.NewCredentials())
	polite := new(stridegrpc.Client)
	conn, err := grpc.NewClient(target, credentials,
		grpc.WithChainUnaryInterceptor(polite.Unary), grpc.WithChainStreamInterceptor(polite.Stream))
	if err != nil {
		log.Fatal(err)
	}
	defer conn.Close()

	client := pb.NewTestServiceClient(conn)
	replies, err := stride.Map(context.Background(), make([]*pb.Empty, 100), func(ctx context.Context, req *pb.Empty) (*pb.Empty, error) {
		return client.EmptyCall(ctx, req)
	})
	fmt.Println(len(replies), err)
	// Output: 100 <nil>
}

func ExampleRefused() {
	err := status.Error(codes.Unavailable, "the server is overloaded")
	fmt.Println(stridegrpc.Refused(err, metadata.Pairs("grpc-retry-pushback-ms", "1500")))
	fmt.Println(stridegrpc.Refused(status.Error(codes.ResourceExhausted, "the message is too large"), nil))
	// Output:
	// 1.5s true
	// 0s false
}
