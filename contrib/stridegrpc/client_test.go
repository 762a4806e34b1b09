package stridegrpc_test

import (
	"context"
	"errors"
	"math"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoregistry"
	"google.golang.org/protobuf/types/descriptorpb"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/stride-go/stride"
	"github.com/stride-go/stride/contrib/stridegrpc"
	"github.com/stride-go/stride/internal/expect"
)

func limitedBy(l *stride.Limiter) *stridegrpc.Client {
	return &stridegrpc.Client{NewLimiter: func(string) *stride.Limiter { return l }}
}

func always(string) bool { return true }

// refuse answers the first n calls with code and a trailer, and counts all.
func refuse(n int64, calls *atomic.Int64, code codes.Code, trailer ...string) func(context.Context) error {
	return func(ctx context.Context) error {
		if calls.Add(1) > n {
			return nil
		}
		_ = grpc.SetTrailer(ctx, metadata.Pairs(trailer...))
		return status.Error(code, "not now")
	}
}

func TestWhatIsRepeated(t *testing.T) {
	aborted := func(err error, _ metadata.MD) (time.Duration, bool) { return 0, status.Code(err) == codes.Aborted }
	for name, c := range map[string]struct {
		client  *stridegrpc.Client
		code    codes.Code
		trailer []string
		calls   int64
	}{
		"nothing by default":       {new(stridegrpc.Client), codes.Unavailable, nil, 1},
		"nor for a wait alone":     {new(stridegrpc.Client), codes.Unavailable, []string{pushbackKey, "5"}, 1},
		"nor for another's":        {new(stridegrpc.Client), codes.Unavailable, []string{"stride-unserved", "/other.Service/Get"}, 1},
		"what was not served":      {new(stridegrpc.Client), codes.Unavailable, []string{"stride-unserved", emptyCall}, 3},
		"what the user allows":     {&stridegrpc.Client{Idempotent: always}, codes.Unavailable, nil, 3},
		"up to MaxTries":           {&stridegrpc.Client{Idempotent: always, MaxTries: 2}, codes.Unavailable, nil, 2},
		"not if it is forbidden":   {&stridegrpc.Client{Idempotent: always}, codes.Unavailable, []string{pushbackKey, "-1"}, 1},
		"or the wait is malformed": {&stridegrpc.Client{Idempotent: always}, codes.Unavailable, []string{pushbackKey, "soon"}, 1},
		"or there are two":         {&stridegrpc.Client{Idempotent: always}, codes.Unavailable, []string{pushbackKey, "1", pushbackKey, "2"}, 1},
		"no failure":               {&stridegrpc.Client{Idempotent: always}, codes.Internal, nil, 1},
		"no bad request":           {&stridegrpc.Client{Idempotent: always}, codes.InvalidArgument, nil, 1},
		"no message too large":     {&stridegrpc.Client{Idempotent: always}, codes.ResourceExhausted, nil, 1},
		"a spent quota":            {&stridegrpc.Client{Idempotent: always}, codes.ResourceExhausted, []string{pushbackKey, "5"}, 3},
		"the user's refusals":      {&stridegrpc.Client{Idempotent: always, Refused: aborted}, codes.Aborted, nil, 3},
	} {
		bubble(t, name, func(t *testing.T) {
			var calls atomic.Int64
			err := connect(t, nil, refuse(2, &calls, c.code, c.trailer...), through(c.client)...).call(t.Context())
			expect.Equal(t, "calls", calls.Load(), c.calls)
			if c.calls == 3 {
				expect.Equal(t, "error", err, nil)
			} else if !errors.Is(err, status.Error(c.code, "not now")) || status.Convert(err).Message() != "not now" {
				t.Errorf("the server's error became %v", err)
			}
		})
	}
}

// This registers a service, as generated code does.
func init() {
	const shop = `name: "shop.proto" package: "shop" message_type {name: "M"} service {name: "Orders"
		method {name: "Get" input_type: "M" output_type: "M" options {idempotency_level: NO_SIDE_EFFECTS}}
		method {name: "Put" input_type: "M" output_type: "M" options {idempotency_level: IDEMPOTENT}}
		method {name: "Pay" input_type: "M" output_type: "M"}}`
	var source descriptorpb.FileDescriptorProto
	parseErr := prototext.Unmarshal([]byte(shop), &source)
	file, err := protodesc.NewFile(&source, nil)
	if err := errors.Join(parseErr, err, protoregistry.GlobalFiles.RegisterFile(file)); err != nil {
		panic(err)
	}
}

func TestAMethodMayDeclareItselfIdempotent(t *testing.T) {
	for method, want := range map[string]int64{"/shop.Orders/Get": 9, "/shop.Orders/Put": 9, "/shop.Orders/Pay": 1, "/shop/M": 1, "/no.Such/Method": 1} {
		synctest.Test(t, func(t *testing.T) {
			var calls atomic.Int64
			p := connect(t, nil, refuse(100, &calls, codes.Unavailable), through(new(stridegrpc.Client))...)
			_ = p.Invoke(t.Context(), method, new(emptypb.Empty), new(emptypb.Empty))
			expect.Equal(t, "tries of "+method, calls.Load(), want)
		})
	}
}

func TestRefusedReadsTheWait(t *testing.T) {
	quota, err := status.New(codes.ResourceExhausted, "").WithDetails(&errdetails.RetryInfo{RetryDelay: durationpb.New(time.Minute)})
	expect.Equal(t, "error", err, nil)
	wait, refused := stridegrpc.Refused(quota.Err(), nil)
	expect.Equal(t, "a minute by RetryInfo", wait == time.Minute && refused, true)
	wait, _ = stridegrpc.Refused(quota.Err(), metadata.Pairs(pushbackKey, "9223372036854775807"))
	expect.Equal(t, "the longest", wait, time.Duration(math.MaxInt64).Truncate(time.Millisecond))
	_, refused = stridegrpc.Refused(nil, metadata.Pairs(pushbackKey, "1"))
	expect.Equal(t, "a success is refused", refused, false)
}

func TestAWaitHoldsBackOtherCalls(t *testing.T) {
	paused := func(t *testing.T, code codes.Code, ms string) (peer, *atomic.Int64) {
		calls := new(atomic.Int64)
		p := connect(t, nil, refuse(1, calls, code, pushbackKey, ms), through(new(stridegrpc.Client))...)
		expect.Equal(t, "first", status.Code(p.call(with(t.Context(), "authorization", "ann"))), code)
		return p, calls
	}
	bubble(t, "and streams", func(t *testing.T) {
		p, _ := paused(t, codes.Unavailable, "2000")
		began := time.Now()
		_, err := p.echo(t.Context())
		expect.Equal(t, "error", err, nil)
		expect.Equal(t, "waited", time.Since(began) >= 2*time.Second, true)
	})
	bubble(t, "until they are cancelled", func(t *testing.T) {
		p, calls := paused(t, codes.Unavailable, "2000")
		ctx, cancel := context.WithCancelCause(t.Context())
		done := p.start(ctx)
		cancel(errors.New("no longer needed"))
		expect.Equal(t, "code", status.Code(<-done), codes.Canceled)
		expect.Equal(t, "calls", calls.Load(), 1)
	})
	bubble(t, "of one account, for a quota", func(t *testing.T) {
		p, calls := paused(t, codes.ResourceExhausted, "3600000")
		err := p.call(with(t.Context(), "authorization", "ann"))
		expect.Equal(t, "code", status.Code(err), codes.ResourceExhausted)
		expect.Equal(t, "overloaded", errors.Is(err, stride.ErrOverloaded), true)
		expect.Equal(t, "calls", calls.Load(), 1)
		expect.Equal(t, "another account", p.call(with(t.Context(), "authorization", "bob")), nil)
	})
}

func TestACallCancelledBetweenTriesSaysSo(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := connect(t, nil, refuse(1, new(atomic.Int64), codes.Unavailable), through(&stridegrpc.Client{Idempotent: always})...)
		ctx, cancel := context.WithCancel(t.Context())
		done := p.start(ctx)
		cancel()
		expect.Equal(t, "code", status.Code(<-done), codes.Canceled)
	})
}

func TestTimeoutLeavesOutTheWaitAndPrioritiesHold(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		limiter, entered := stride.NewLimiter(stride.Fixed(1)), make(chan string, 3)
		client := limitedBy(limiter)
		client.Timeout = time.Second
		p := connect(t, nil, func(ctx context.Context) error {
			entered <- incoming(ctx, "who")
			return hang(ctx)
		}, through(client)...)
		began := time.Now()
		var done []<-chan error
		for priority, name := range []string{"a", "b", "c"} {
			done = append(done, p.start(stride.WithPriority(with(t.Context(), "who", name), priority)))
		}
		for _, err := range done {
			expect.Equal(t, "code", status.Code(<-err), codes.DeadlineExceeded)
		}
		expect.Equal(t, "time", time.Since(began), 3*time.Second)
		expect.Equal(t, "order", <-entered+<-entered+<-entered, "acb")
		expect.Equal(t, "failed", limiter.Stats().Failed, 3)
	})
}

func TestABatchGetsThroughASmallServerWithEachCallServedOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var served atomic.Int64
		limit, sending := &stridegrpc.Server{Limiter: stride.NewLimiter(stride.Fixed(4)), MaxWait: -1}, new(stride.Limiter)
		p := connect(t, limit, func(context.Context) error {
			served.Add(1)
			time.Sleep(20 * time.Millisecond)
			return nil
		}, through(limitedBy(sending))...)
		err := stride.Each(t.Context(), make([]int, 300), func(ctx context.Context, _ int) error { return p.call(ctx) })
		expect.Equal(t, "error", err, nil)
		expect.Equal(t, "served", served.Load(), 300)
		if refused := sending.Stats().Overloaded; refused == 0 || refused > 100 {
			t.Errorf("%d tries were refused", refused)
		}
	})
}

func TestANegativeFieldIsNamed(t *testing.T) {
	for field, client := range map[string]*stridegrpc.Client{"MaxTries": {MaxTries: -1}, "Patience": {Patience: -1}, "Timeout": {Timeout: -1}} {
		if err := connect(t, nil, succeed, through(client)...).call(t.Context()); err == nil || !strings.Contains(err.Error(), field) {
			t.Errorf("%s: got %v", field, err)
		}
	}
}

func TestCallsFailAtOnceWithoutAConnection(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		conn, err := grpc.NewClient("passthrough:///down", append(through(&stridegrpc.Client{Idempotent: always}),
			grpc.WithTransportCredentials(insecure.NewCredentials()),
			grpc.WithContextDialer(func(context.Context, string) (net.Conn, error) { return nil, errors.New("down") }))...)
		if err != nil {
			t.Fatal(err)
		}
		defer conn.Close()
		began := time.Now()
		var callers sync.WaitGroup
		for range 200 {
			callers.Go(func() { expect.Equal(t, "code", status.Code(peer{conn}.call(t.Context())), codes.Unavailable) })
		}
		callers.Wait()
		expect.Equal(t, "time", time.Since(began), 0)
	})
}
