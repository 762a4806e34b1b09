package stridegrpc_test

import (
	"context"
	"errors"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/stride-go/stride"
	"github.com/stride-go/stride/contrib/stridegrpc"
	"github.com/stride-go/stride/internal/expect"
)

// fullFor returns a Server whose only place is taken for d.
func fullFor(t *testing.T, d time.Duration) *stridegrpc.Server {
	limiter := stride.NewLimiter(stride.Fixed(1))
	ctx, cancel := context.WithTimeout(t.Context(), d)
	t.Cleanup(cancel)
	go func() { _ = limiter.Do(ctx, hang) }()
	synctest.Wait()
	return &stridegrpc.Server{Limiter: limiter}
}

func TestAFullServer(t *testing.T) {
	bubble(t, "refuses calls and streams with a wait", func(t *testing.T) {
		p := connect(t, fullFor(t, time.Hour), succeed)
		var trailer metadata.MD
		expect.Equal(t, "call", status.Code(p.call(t.Context(), grpc.Trailer(&trailer))), codes.Unavailable)
		expect.Equal(t, "its wait", strings.Join(trailer[pushbackKey], ","), "1000")
		trailer, err := p.echo(t.Context())
		expect.Equal(t, "stream", status.Code(err), codes.Unavailable)
		expect.Equal(t, "its wait", strings.Join(trailer[pushbackKey], ","), "1000")
	})
	bubble(t, "answers health checks", func(t *testing.T) {
		checks := grpc_health_v1.NewHealthClient(connect(t, fullFor(t, time.Hour), succeed))
		_, err := checks.Check(t.Context(), nil)
		expect.Equal(t, "Check", err, nil)
		watch, err := checks.Watch(t.Context(), nil)
		expect.Equal(t, "Watch", err, nil)
		_, err = watch.Recv()
		expect.Equal(t, "Recv", err, nil)
	})
	const policy = `{"methodConfig": [{"name": [{}], "retryPolicy": {"maxAttempts": 2, "initialBackoff": "0.001s",
		"maxBackoff": "0.001s", "backoffMultiplier": 1, "retryableStatusCodes": ["UNAVAILABLE"]}}]}`
	for name, try := range map[string]func(peer, context.Context) error{
		"call": func(p peer, ctx context.Context) error { return p.call(ctx) },
		"stream": func(p peer, ctx context.Context) error {
			_, err := p.echo(ctx)
			return err
		},
	} {
		bubble(t, "makes gRPC's own retry of a "+name+" wait", func(t *testing.T) {
			began := time.Now()
			p := connect(t, fullFor(t, time.Second/2), succeed, grpc.WithDefaultServiceConfig(policy))
			expect.Equal(t, "error", try(p, t.Context()), nil)
			expect.Equal(t, "time", time.Since(began), 1100*time.Millisecond)
		})
	}
}

func TestWhoGoesFirst(t *testing.T) {
	who := func(ctx context.Context, _ string) string { return incoming(ctx, "who") }
	for name, c := range map[string]struct {
		limit *stridegrpc.Server
		want  string
	}{
		"by arrival":  {new(stridegrpc.Server), "a a a a bb"},
		"by tenant":   {&stridegrpc.Server{Tenant: who}, "a a bb a a"},
		"by priority": {&stridegrpc.Server{Priority: func(ctx context.Context, _ string) int { return len(who(ctx, "")) }}, "a a bb a a"},
	} {
		bubble(t, name, func(t *testing.T) {
			limit := c.limit
			limit.Limiter, limit.MaxWait = stride.NewLimiter(stride.Fixed(2)), time.Hour
			entered, leave := make(chan string, 5), make(chan struct{})
			p := connect(t, limit, func(ctx context.Context) error {
				entered <- who(ctx, "")
				<-leave
				return nil
			})
			var order []string
			for _, name := range []string{"a", "a", "a", "a", "bb"} {
				p.start(with(t.Context(), "who", name))
			}
			for range 5 {
				order = append(order, <-entered)
				leave <- struct{}{}
				synctest.Wait()
			}
			expect.Equal(t, "order", strings.Join(order, " "), c.want)
		})
	}
}

func TestAStreamsWorkHasItsPriority(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store, order := fullFor(t, time.Second).Limiter, make(chan string, 2)
		limit := &stridegrpc.Server{Priority: func(ctx context.Context, _ string) int { return len(incoming(ctx, "who")) }}
		p := connect(t, limit, func(ctx context.Context) error {
			return store.Do(ctx, func(context.Context) error {
				order <- incoming(ctx, "who")
				return nil
			})
		})
		for _, name := range []string{"low", "higher"} {
			go func() { _, _ = p.echo(with(t.Context(), "who", name)) }()
			synctest.Wait()
		}
		expect.Equal(t, "first", <-order, "higher")
	})
}

func TestOpenStreamsLeaveRoomAndAreNotTimed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		serving, sending := stride.NewLimiter(stride.Fixed(1)), stride.NewLimiter(stride.Fixed(1))
		p := connect(t, &stridegrpc.Server{Limiter: serving}, succeed, through(limitedBy(sending))...)
		ctx, cancel := context.WithCancel(t.Context())
		for range 50 {
			_, err := p.echo(ctx)
			expect.Equal(t, "stream", err, nil)
		}
		expect.Equal(t, "call", p.call(t.Context()), nil)
		time.Sleep(time.Second)
		cancel()
		synctest.Wait()
		for _, s := range []stride.Stats{serving.Stats(), sending.Stats()} {
			expect.Equal(t, "running, tries and latency", [3]int{s.Running, int(s.Succeeded + s.Failed), int(s.Latency)}, [3]int{0, 1, 0})
		}
	})
}

func TestWhatCountsAsAFailure(t *testing.T) {
	fail := func(err error) func(context.Context) error { return func(context.Context) error { return err } }
	for name, c := range map[string]struct {
		handle           func(context.Context) error
		cancelAt         time.Duration
		code             codes.Code
		answered, failed uint64
	}{
		"success":      {succeed, time.Hour, codes.OK, 1, 0},
		"not found":    {fail(status.Error(codes.NotFound, "")), time.Hour, codes.NotFound, 1, 0},
		"internal":     {fail(status.Error(codes.Internal, "")), time.Hour, codes.Internal, 0, 1},
		"plain error":  {fail(errors.New("broken")), time.Hour, codes.Unknown, 0, 1},
		"cancelled":    {hang, time.Second / 2, codes.Canceled, 0, 0},
		"all but late": {hang, time.Second - time.Millisecond, codes.Canceled, 0, 1},
		"late":         {hang, time.Hour, codes.DeadlineExceeded, 0, 1},
	} {
		bubble(t, name, func(t *testing.T) {
			limiter := new(stride.Limiter)
			ctx, cancel := context.WithTimeout(t.Context(), time.Second)
			defer time.AfterFunc(c.cancelAt, cancel).Stop()
			expect.Equal(t, "code", status.Code(connect(t, &stridegrpc.Server{Limiter: limiter}, c.handle).call(ctx)), c.code)
			synctest.Wait()
			s := limiter.Stats()
			expect.Equal(t, "answered, failed and running", [3]uint64{s.Succeeded, s.Failed, uint64(s.Running)}, [3]uint64{c.answered, c.failed, 0})
		})
	}
}

func TestAPanicPassesThroughAndFreesItsPlace(t *testing.T) {
	limit := &stridegrpc.Server{Limiter: new(stride.Limiter)}
	defer func() {
		expect.Equal(t, "panic", recover(), "broken")
		expect.Equal(t, "failed", limit.Limiter.Stats().Failed, 1)
		expect.Equal(t, "running", limit.Limiter.Stats().Running, 0)
	}()
	_, _ = limit.Unary(t.Context(), nil, new(grpc.UnaryServerInfo), func(context.Context, any) (any, error) { panic("broken") })
}

// Answers that take as long at any load raise the limit, unless they are the client's fault.
func TestAClientsErrorsAreNoSignOfRoom(t *testing.T) {
	for _, side := range []string{"server", "client"} {
		limitAfter := func(code codes.Code) (limit int) {
			bubble(t, side+"/"+code.String(), func(t *testing.T) {
				limiter := new(stride.Limiter)
				server, opts := &stridegrpc.Server{Limiter: limiter, MaxWait: time.Hour}, []grpc.DialOption(nil)
				if side == "client" {
					server, opts = nil, through(limitedBy(limiter))
				}
				p := connect(t, server, func(context.Context) error {
					time.Sleep(10 * time.Millisecond)
					return status.Error(code, "")
				}, opts...)
				var callers sync.WaitGroup
				for range 150 {
					callers.Go(func() {
						for range 6 {
							expect.Equal(t, "code", status.Code(p.call(t.Context())), code)
						}
					})
				}
				callers.Wait()
				limit = limiter.Stats().Limit
			})
			return limit
		}
		if good, bad := limitAfter(codes.OK), limitAfter(codes.InvalidArgument); bad >= good {
			t.Errorf("the %s's limit is %d after bad requests, and %d after good ones", side, bad, good)
		}
	}
}
