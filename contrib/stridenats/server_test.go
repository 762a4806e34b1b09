package stridenats

import (
	"context"
	"fmt"
	"math"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/stride-go/stride/internal/testport"
)

// childAttr keeps a child from outliving a killed test, where the system can.
var childAttr *syscall.SysProcAttr

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// eventually waits for cond. Its deadline only turns a hang into a failure.
func eventually(t testing.TB, what string, cond func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !cond(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// A queue is a nats-server of the test's own, with the work-queue stream JOBS
// and its consumer "workers".
type queue struct {
	t             testing.TB
	dir, url      string
	server        *exec.Cmd
	js            jetstream.JetStream
	nextMessageID int
}

func findServer(t testing.TB) string {
	// Debian's is outside a plain user's PATH.
	for _, name := range []string{"nats-server", "/usr/sbin/nats-server"} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	const missing = "nats-server is not installed: run scripts/install-packages"
	if os.Getenv("STRIDE_NEED_SERVERS") == "1" {
		t.Fatal(missing)
	}
	t.Skip(missing)
	return ""
}

func reserveURL(t testing.TB) string { return fmt.Sprint("nats://127.0.0.1:", testport.Reserve(t)) }

// startServer returns once the server takes clients at url.
func startServer(t testing.TB, url, dir string, args ...string) *exec.Cmd {
	port := url[strings.LastIndex(url, ":")+1:]
	server := exec.Command(findServer(t), append(args, "-js", "-a", "127.0.0.1", "-p", port, "-sd", dir)...)
	server.SysProcAttr = childAttr
	check(t, server.Start())
	eventually(t, "the server listens", func() bool {
		conn, err := nats.Connect(url)
		if err == nil {
			conn.Close()
		}
		return err == nil
	})
	return server
}

var jobs = jetstream.StreamConfig{Name: "JOBS", Subjects: []string{"jobs"}, Retention: jetstream.WorkQueuePolicy}

func newQueue(t testing.TB, config jetstream.ConsumerConfig) *queue {
	q := &queue{t: t, dir: t.TempDir(), url: reserveURL(t)}
	q.start()
	t.Cleanup(q.stop)
	q.js = q.connect()
	_, err := q.js.CreateStream(t.Context(), jobs)
	check(t, err)
	q.update(config)
	return q
}

func (q *queue) start() { q.server = startServer(q.t, q.url, q.dir) }

func (q *queue) stop() {
	if q.server.Process.Signal(os.Interrupt) != nil {
		_ = q.server.Process.Kill() // Windows has no interrupt to send.
	}
	_ = q.server.Wait() // Its status after a signal depends on its version.
}

func dial(url string) (jetstream.JetStream, error) {
	conn, err := nats.Connect(url, nats.MaxReconnects(-1), nats.ReconnectWait(20*time.Millisecond))
	if err != nil {
		return nil, err
	}
	return jetstream.New(conn)
}

func (q *queue) connect() jetstream.JetStream {
	js, err := dial(q.url)
	check(q.t, err)
	q.t.Cleanup(js.Conn().Close)
	return js
}

// publish stores n more messages, each holding its number.
func (q *queue) publish(n int) {
	for n > 0 {
		var acks []jetstream.PubAckFuture
		for ; n > 0 && len(acks) < 1000; n-- {
			ack, err := q.js.PublishAsync("jobs", []byte(strconv.Itoa(q.nextMessageID)))
			check(q.t, err)
			acks = append(acks, ack)
			q.nextMessageID++
		}
		for _, ack := range acks {
			select {
			case <-ack.Ok():
			case err := <-ack.Err():
				q.t.Fatal(err)
			}
		}
	}
}

// awaitStored waits until the stream holds n messages. It drops each one that is acknowledged.
func (q *queue) awaitStored(n uint64) {
	q.t.Helper()
	for stored := uint64(math.MaxUint64); stored != n; { // A slow machine gets more time while it makes progress.
		before := stored
		eventually(q.t, "the stream holds "+strconv.FormatUint(n, 10), func() bool {
			if stream, err := q.js.Stream(q.t.Context(), "JOBS"); err == nil {
				stored = stream.CachedInfo().State.Msgs
			}
			return stored != before
		})
		time.Sleep(10 * time.Millisecond)
	}
}

// deliveries is how many the server has made, repeats included.
func (q *queue) deliveries() int {
	consumer, err := q.js.Consumer(q.t.Context(), "JOBS", "workers")
	check(q.t, err)
	return int(consumer.CachedInfo().Delivered.Consumer)
}

// update changes the settings of the live consumer.
func (q *queue) update(config jetstream.ConsumerConfig) {
	config.Durable = "workers"
	_, err := q.js.CreateOrUpdateConsumer(q.t.Context(), "JOBS", config)
	check(q.t, err)
}

// A running is a call of Run on another goroutine.
type running struct {
	cancel context.CancelFunc
	done   chan struct{}
	err    error
}

// run starts w, by default on a connection of its own that is closed as soon as Run returns.
func (q *queue) run(ctx context.Context, w Worker) *running {
	if w.JetStream == nil {
		w.JetStream = q.connect()
	}
	w.Stream, w.Consumer = "JOBS", "workers"
	if w.OnError == nil {
		w.OnError = func(err error) { q.t.Log(err) }
	}
	ctx, cancel := context.WithCancel(ctx)
	r := &running{cancel: cancel, done: make(chan struct{})}
	go func() {
		defer close(r.done)
		defer w.JetStream.Conn().Close()
		r.err = w.Run(ctx)
	}()
	q.t.Cleanup(func() { _ = r.stop() })
	return r
}

func (r *running) stop() error {
	r.cancel()
	<-r.done
	return r.err
}

func (r *running) ended() bool {
	select {
	case <-r.done:
		return true
	default:
		return false
	}
}

// QueueOfOne returns the URL of a queue with one message, for the external test package.
func QueueOfOne(t testing.TB) string {
	q := newQueue(t, jetstream.ConsumerConfig{})
	q.publish(1)
	return q.url
}
