package stridenats

import (
	"context"
	"errors"
	"flag"
	"io"
	"log"
	"net"
	"net/rpc"
	"os"
	"os/exec"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/stride-go/stride"
)

// With this set, the test binary is a worker process. Its arguments are the
// addresses of the NATS server and of the downstream.
const asWorker = "STRIDENATS_AS_WORKER"

func TestMain(m *testing.M) {
	if os.Getenv(asWorker) == "" {
		// These tests mostly wait, so more may run at once than there are processors.
		if err := flag.Set("test.parallel", "16"); err != nil {
			log.Fatal(err)
		}
		m.Run()
	} else if err := workerProcess(os.Args[1], os.Args[2]); err != nil {
		log.Fatal(err)
	}
}

// workerProcess passes each message to the downstream, until its standard input is closed.
func workerProcess(natsURL, downstreamAddr string) error {
	js, err := dial(natsURL)
	if err != nil {
		return err
	}
	client, err := rpc.Dial("tcp", downstreamAddr)
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancel(context.Background())
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin)
		stop()
	}()
	w := Worker{JetStream: js, Stream: "JOBS", Consumer: "workers", Handler: func(_ context.Context, msg jetstream.Msg) error {
		var refused bool
		if err := client.Call("Downstream.Store", Request{os.Getpid(), string(msg.Data())}, &refused); err != nil || !refused {
			return err
		}
		return stride.Overloaded(errors.New("busy"), 0)
	}}
	return w.Run(ctx)
}

// A Downstream has a few slots, which all the workers share. Beyond them it queues or refuses.
type Downstream struct {
	slots   chan struct{}
	takes   time.Duration
	refuses bool

	mu       sync.Mutex
	stored   map[string]bool
	killed   int // a process whose unfinished calls come to nothing, as its transactions would
	inFlight int
	calls    []call
}

type call struct {
	others  int // in flight when it came
	refused bool
}

type Request struct {
	Process int
	Message string
}

func (d *Downstream) Store(req Request, refused *bool) error {
	d.mu.Lock()
	*refused = d.refuses && d.inFlight >= cap(d.slots)
	d.calls = append(d.calls, call{d.inFlight, *refused})
	if *refused {
		d.mu.Unlock()
		return nil
	}
	d.inFlight++
	d.mu.Unlock()

	d.slots <- struct{}{}
	time.Sleep(d.takes)
	<-d.slots

	d.mu.Lock()
	defer d.mu.Unlock()
	d.inFlight--
	if req.Process != d.killed {
		d.stored[req.Message] = true
	}
	return nil
}

func (d *Downstream) count() int {
	d.mu.Lock()
	defer d.mu.Unlock()
	return len(d.stored)
}

// settled describes the second half of the calls.
func (d *Downstream) settled() (meanInFlight, refusedShare float64) {
	d.mu.Lock()
	defer d.mu.Unlock()
	calls := d.calls[len(d.calls)/2:]
	for _, c := range calls {
		meanInFlight += float64(c.others+1) / float64(len(calls))
		if c.refused {
			refusedShare += 1 / float64(len(calls))
		}
	}
	return meanInFlight, refusedShare
}

type process struct {
	*exec.Cmd
	stdin io.Closer
}

// startFleet serves d, and starts three worker processes that call it.
func startFleet(t testing.TB, q *queue, d *Downstream) (fleet []process) {
	d.stored = map[string]bool{}
	server := rpc.NewServer()
	check(t, server.Register(d))
	ln, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	defer ln.Close()
	check(t, ln.(*net.TCPListener).SetDeadline(time.Now().Add(time.Minute)))
	for range 3 {
		cmd := exec.CommandContext(t.Context(), os.Args[0], q.url, ln.Addr().String())
		// The race detector would otherwise sleep for a second at exit.
		cmd.Env = append(cmd.Environ(), asWorker+"=1", "GORACE=atexit_sleep_ms=0")
		cmd.Stderr, cmd.SysProcAttr = t.Output(), childAttr
		stdin, err := cmd.StdinPipe()
		check(t, err)
		check(t, cmd.Start())
		t.Cleanup(func() { _ = cmd.Wait() }) // for a test that has failed early
		fleet = append(fleet, process{cmd, stdin})
		conn, err := ln.Accept()
		check(t, err)
		go server.ServeConn(conn)
	}
	return fleet
}

func drainFleet(t testing.TB, fleet []process) {
	for _, p := range fleet {
		check(t, p.stdin.Close())
	}
	for _, p := range fleet {
		check(t, p.Wait())
	}
}

func TestNoMessageIsLostToAKillAndARestart(t *testing.T) {
	t.Parallel()
	const n = 20_000
	q := newQueue(t, jetstream.ConsumerConfig{AckWait: 2 * time.Second})
	q.publish(n)
	d := &Downstream{slots: make(chan struct{}, 32), takes: 2 * time.Millisecond}
	fleet := startFleet(t, q, d)
	// Each fault comes while the downstream is held still, so that it is mid-run on any machine.
	strike := func(after int, fault func()) {
		eventually(t, "the run is under way", func() bool { return d.count() >= after })
		d.mu.Lock()
		defer d.mu.Unlock()
		if len(d.stored) == n {
			t.Fatal("the run ended before the fault")
		}
		fault()
	}
	strike(n/4, func() {
		d.killed = fleet[0].Process.Pid
		check(t, fleet[0].Process.Kill())
	})
	strike(n/2, q.stop)
	time.Sleep(300 * time.Millisecond) // Tasks finish with nobody to acknowledge them to.
	q.start()

	q.awaitStored(0)
	drainFleet(t, fleet[1:])
	if got := d.count(); got != n {
		t.Errorf("%d of %d messages were handled", got, n)
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	t.Logf("%d calls were repeats", len(d.calls)-n)
}

const sharedSlots = 16

// share has three processes work off n messages through one narrow downstream.
func share(t testing.TB, n int, config jetstream.ConsumerConfig, refuses bool) (d *Downstream, took time.Duration) {
	q := newQueue(t, config)
	q.publish(n)
	d = &Downstream{slots: make(chan struct{}, sharedSlots), takes: 10 * time.Millisecond, refuses: refuses}
	fleet := startFleet(t, q, d)
	start := time.Now()
	q.awaitStored(0)
	took = time.Since(start)
	drainFleet(t, fleet)
	if d.count() != n {
		t.Errorf("%d of %d messages were handled", d.count(), n)
	}
	return d, took
}

// At a fixed limit of 32 each, most calls would be refused.
func TestProcessesTogetherBackOffFromRefusals(t *testing.T) {
	t.Parallel()
	d, _ := share(t, 3000, jetstream.ConsumerConfig{}, true)
	_, refused := d.settled()
	t.Logf("%.0f%% of the calls were refused", 100*refused)
	if refused > 0.4 {
		t.Error("that is too many")
	}
}

func TestMaxAckPendingBoundsTheProcessesTogether(t *testing.T) {
	t.Parallel()
	const bound = 2 * sharedSlots
	d, _ := share(t, 1500, jetstream.ConsumerConfig{MaxAckPending: bound}, false)
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, c := range d.calls {
		if c.others >= bound {
			t.Fatalf("%d calls were in flight", c.others+1)
		}
	}
}

// BenchmarkShared shows where three self-sizing processes settle when nothing bounds them.
func BenchmarkShared(b *testing.B) {
	for _, kind := range []string{"queueing", "refusing"} {
		b.Run("downstream="+kind, func(b *testing.B) {
			const n = 6000
			for b.Loop() {
				d, took := share(b, n, jetstream.ConsumerConfig{}, kind == "refusing")
				inFlight, refused := d.settled()
				b.ReportMetric(n/took.Seconds(), "messages/s")
				b.ReportMetric(inFlight, "in-flight")
				b.ReportMetric(100*refused, "refused-%")
			}
		})
	}
}
