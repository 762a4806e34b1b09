package nginx

import (
	"errors"
	"net/http"
	"os"
	"syscall"
	"testing"
	"time"
)

func TestStopsAndRestarts(t *testing.T) {
	if _, err := os.Stat(binary); err != nil && os.Getenv("STRIDE_NEED_SERVERS") == "" {
		t.Skip("nginx is not installed")
	}
	s := Start(t, `server { listen $ADDR; return 204; }`)
	get := func() error {
		client := http.Client{Timeout: time.Minute, Transport: &http.Transport{DisableKeepAlives: true}}
		resp, err := client.Get(s.URL)
		if err != nil {
			return err
		}
		if resp.StatusCode != http.StatusNoContent {
			t.Errorf("got %s, want 204", resp.Status)
		}
		return resp.Body.Close()
	}
	if err := get(); err != nil {
		t.Fatalf("started: %v", err)
	}
	s.Stop()
	if err := get(); !errors.Is(err, syscall.ECONNREFUSED) {
		t.Fatalf("stopped: got %v, want a refusal", err)
	}
	s.Restart()
	if err := get(); err != nil {
		t.Fatalf("restarted: %v", err)
	}
}
