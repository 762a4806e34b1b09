package stridenats

import (
	"context"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

// newCluster is a queue that is replicated on three servers, which it returns by name.
func newCluster(t *testing.T, config jetstream.ConsumerConfig) (*queue, map[string]*exec.Cmd) {
	urls := []string{reserveURL(t), reserveURL(t), reserveURL(t)}
	routes := []string{reserveURL(t), reserveURL(t), reserveURL(t)}
	servers := map[string]*exec.Cmd{}
	for i, url := range urls {
		name := "n" + strconv.Itoa(i)
		server := startServer(t, url, t.TempDir(), "-n", name, "--cluster_name", "test", "--cluster", routes[i], "--routes", strings.Join(routes, ","))
		t.Cleanup(func() {
			_ = server.Process.Kill() // One has been killed already.
			_ = server.Wait()
		})
		servers[name] = server
	}
	q := &queue{t: t, url: strings.Join(urls, ",")}
	q.js = q.connect()
	stream := jobs
	stream.Replicas, config.Durable = len(servers), "workers"
	// Until a leader has been elected, a request may get no answer.
	eventually(t, "the cluster has made the queue", func() bool {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		s, err := q.js.CreateStream(ctx, stream)
		if err == nil {
			_, err = s.CreateConsumer(ctx, config)
		}
		return err == nil
	})
	return q, servers
}

func TestNoMessageIsLostWithAClustersLeader(t *testing.T) {
	t.Parallel()
	for name, leader := range map[string]func(*testing.T, jetstream.Stream) string{
		"of the stream": func(_ *testing.T, s jetstream.Stream) string { return s.CachedInfo().Cluster.Leader },
		"of the consumer": func(t *testing.T, s jetstream.Stream) string {
			consumer, err := s.Consumer(t.Context(), "workers")
			check(t, err)
			return consumer.CachedInfo().Cluster.Leader
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			const n = 1000
			q, servers := newCluster(t, jetstream.ConsumerConfig{AckWait: 2 * time.Second})
			q.publish(n)
			var calls, handled atomic.Int32
			var seen sync.Map
			killed := newLatch()
			w := Worker{Handler: func(ctx context.Context, msg jetstream.Msg) error {
				if calls.Add(1) > n/2 { // So the kill finds handlers at work.
					if err := killed.handle(ctx, msg); err != nil {
						return err
					}
				}
				if _, again := seen.LoadOrStore(string(msg.Data()), true); !again {
					handled.Add(1)
				}
				return nil
			}}
			workers := []*running{q.run(t.Context(), w), q.run(t.Context(), w)}
			killed.await(t, 1)
			stream, err := q.js.Stream(t.Context(), "JOBS")
			check(t, err)
			check(t, servers[leader(t, stream)].Process.Kill())
			close(killed.open)

			began := time.Now()
			eventually(t, "every message is handled", func() bool { return handled.Load() == n })
			t.Logf("the rest took %v, with %d repeats", time.Since(began), calls.Load()-n)
			q.awaitStored(0)
			for _, r := range workers {
				if r.ended() {
					t.Errorf("Run returned %v", r.err)
				}
			}
		})
	}
}
