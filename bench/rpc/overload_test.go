// Package rpc measures stridegrpc on loopback. Each benchmark is one bounded run, so give -benchtime=1x.
package rpc

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	pb "google.golang.org/grpc/interop/grpc_testing"
	"google.golang.org/grpc/metadata"

	"github.com/stride-go/stride"
	"github.com/stride-go/stride/bench/internal/turns"
	"github.com/stride-go/stride/contrib/stridegrpc"
)

// The backend takes unloaded × (1 + (n/best)²) with n in flight, so it serves most, capacity a second, at best.
const (
	unloaded = 20 * time.Millisecond
	best     = 16
	capacity = int(best * time.Second / (2 * unloaded))
)

const (
	length   = 4 * time.Second // of the flood
	warmUp   = time.Second     // at half the capacity
	patience = time.Second     // of a client
	// One call in urgentShare is urgent, which in the flood is 40% of the capacity.
	urgentShare = 10
)

// A backend does not notice clients that have gone, only the end of the benchmark.
type backend struct {
	pb.UnimplementedTestServiceServer
	inFlight atomic.Int64
	stop     <-chan struct{}
}

func (s *backend) EmptyCall(context.Context, *pb.Empty) (*pb.Empty, error) {
	load := float64(s.inFlight.Add(1)) / best
	defer s.inFlight.Add(-1)
	select {
	case <-time.After(time.Duration(float64(unloaded) * (1 + load*load))):
	case <-s.stop:
	}
	return new(pb.Empty), nil
}

func limited(l *stride.Limiter) grpc.ServerOption {
	guard := &stridegrpc.Server{Limiter: l, Priority: func(ctx context.Context, _ string) int {
		return len(metadata.ValueFromIncomingContext(ctx, "urgent"))
	}}
	return grpc.ChainUnaryInterceptor(guard.Unary)
}

// serve starts a server, which lasts until the benchmark ends.
func serve(b *testing.B, guard grpc.ServerOption) pb.TestServiceClient {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		b.Fatal(err)
	}
	server := grpc.NewServer(guard)
	pb.RegisterTestServiceServer(server, &backend{stop: b.Context().Done()})
	go func() { _ = server.Serve(listener) }()
	b.Cleanup(server.Stop)
	conn, err := grpc.NewClient(listener.Addr().String(), grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithNoProxy())
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { _ = conn.Close() })
	return pb.NewTestServiceClient(conn)
}

type call struct {
	urgent, answered bool
	took             time.Duration
}

// offer starts rate calls a second for d, at random moments and whatever becomes of them.
func offer(ctx context.Context, client pb.TestServiceClient, rate int, d time.Duration) []call {
	calls, due := make([]call, int(float64(rate)*d.Seconds())), time.Now()
	var running sync.WaitGroup
	for i := range calls {
		due = due.Add(time.Duration(rand.ExpFloat64() * float64(time.Second) / float64(rate)))
		time.Sleep(time.Until(due))
		running.Go(func() {
			ctx, cancel := context.WithTimeout(ctx, patience)
			defer cancel()
			began, urgent := time.Now(), rand.N(urgentShare) == 0
			if urgent {
				ctx = metadata.AppendToOutgoingContext(ctx, "urgent", "yes")
			}
			_, err := client.EmptyCall(ctx, new(pb.Empty))
			calls[i] = call{urgent, err == nil, time.Since(began)}
		})
	}
	running.Wait()
	return calls
}

func flood(guard grpc.ServerOption, warmUp time.Duration) func(*testing.B) {
	return func(b *testing.B) {
		if b.N > 1 {
			b.Fatal("run this with -benchtime=1x")
		}
		client := serve(b, guard)
		offer(b.Context(), client, capacity/2, warmUp)
		var times []time.Duration
		var urgent, urgentAnswered float64
		for _, c := range offer(b.Context(), client, 4*capacity, length) {
			if c.urgent {
				urgent++
			}
			if c.answered {
				times = append(times, c.took)
			}
			if c.urgent && c.answered {
				urgentAnswered++
			}
		}
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(float64(len(times))/length.Seconds(), "goodput/s")
		b.ReportMetric(100*urgentAnswered/urgent, "urgent-%")
		if len(times) > 0 {
			slices.Sort(times)
			b.ReportMetric(float64(times[len(times)*99/100]), "p99-ns")
		}
	}
}

// BenchmarkFlood offers four times its capacity to a backend that thrashes.
func BenchmarkFlood(b *testing.B) {
	var contestants turns.Group
	contestants.Add("impl=stride/case=warm", flood(limited(nil), warmUp))
	contestants.Add("impl=stride/case=cold", flood(limited(nil), 0))
	for _, n := range []int{best - 4, best, best + 4} {
		contestants.Add(fmt.Sprintf("impl=fixed/limit=%d", n), flood(limited(stride.NewLimiter(stride.Fixed(n))), 0))
	}
	contestants.Add("impl=bare", flood(grpc.EmptyServerOption{}, 0))
	contestants.Run(b)
}
