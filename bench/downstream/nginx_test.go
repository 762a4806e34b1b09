package downstream

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/stride-go/stride"
	"github.com/stride-go/stride/bench/internal/nginx"
)

var (
	nginxConns = workload{"nginx-conns", proxy(fmt.Sprintf("limit_conn conns %d", smallLimit))}
	nginxRate  = workload{"nginx-rate", proxy("limit_req zone=rate burst=50 nodelay")}
)

// proxy makes GETs through nginx, under the given limit, to a backend that takes 5 ms.
func proxy(limit string) func(*testing.B) task {
	return func(b *testing.B) task {
		backend := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { time.Sleep(5 * time.Millisecond) }))
		b.Cleanup(backend.Close)
		s := nginx.Start(b, fmt.Sprintf(`
			limit_conn_zone $server_port zone=conns:1m;
			limit_req_zone $server_port zone=rate:1m rate=2000r/s;
			upstream backend { server %s; keepalive 256; keepalive_requests 100000; }
			server {
				listen $ADDR;
				proxy_http_version 1.1;
				proxy_set_header Connection "";
				location / { %s; proxy_pass http://backend; }
			}`, backend.Listener.Addr(), limit))
		client := newClient(b)
		return func() error { return get(client, s.URL) }
	}
}

func get(client *http.Client, url string) error {
	resp, err := client.Get(url)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if _, err := io.Copy(io.Discard, resp.Body); err != nil || resp.StatusCode == http.StatusOK {
		return err
	}
	err = errors.New(resp.Status)
	if resp.StatusCode == http.StatusServiceUnavailable {
		return stride.Overloaded(err, 0)
	}
	return err
}
