package serve_test

import (
	"io"
	"net"
	"os"
	"runtime/debug"
	"sync"
	"syscall"
	"testing"

	"github.com/stride-go/stride/internal/expect"
	"github.com/stride-go/stride/serve"
)

func TestRecoversFromRunningOutOfDescriptors(t *testing.T) {
	ln := loopback()
	conn := dial(t, ln)
	var usual syscall.Rlimit
	is(t, "Getrlimit", syscall.Getrlimit(syscall.RLIMIT_NOFILE, &usual), nil)
	is(t, "Setrlimit", syscall.Setrlimit(syscall.RLIMIT_NOFILE, &syscall.Rlimit{Max: usual.Max}), nil)
	var reported []error
	s := &serve.Server{Handler: echo, OnError: func(err error) {
		reported = append(reported, err)
		if len(reported) == 3 {
			is(t, "Setrlimit", syscall.Setrlimit(syscall.RLIMIT_NOFILE, &usual), nil)
		}
	}}
	start(t, s, ln)
	expect.Equal(t, "served", echoes(conn), true)
	_ = s.Shutdown(expired())
	is(t, "Shutdown", s.Shutdown(t.Context()), nil)
	expect.Equal(t, "failed accepts", len(reported), 3)
	for _, err := range reported {
		is(t, "reported", err, syscall.EMFILE)
	}
}

func TestShutdownUnderLoadLeavesNoSocket(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(-1)) // A collection would close what was left.
	before := sockets()
	for range 50 {
		s, ln := &serve.Server{Handler: echo, MaxConns: 3, OnError: func(error) {}}, loopback()
		start(t, s, ln)
		var conns []net.Conn
		for range 8 {
			conns = append(conns, dial(t, ln))
		}
		expect.Equal(t, "served", echoes(conns[0]), true)
		var clients sync.WaitGroup
		for _, conn := range conns {
			clients.Go(func() {
				defer conn.Close()
				_ = conn.(*net.TCPConn).CloseWrite()
				if _, err := io.ReadAll(conn); os.IsTimeout(err) {
					t.Error("a connection was neither served nor closed")
				}
			})
		}
		is(t, "Shutdown", s.Shutdown(t.Context()), nil)
		clients.Wait()
	}
	expect.Equal(t, "sockets left", max(sockets()-before, 0), 0)
}

func sockets() (n int) {
	for _, entry := range must(os.ReadDir("/proc/self/fd")) {
		if info, err := os.Stat("/proc/self/fd/" + entry.Name()); err == nil && info.Mode()&os.ModeSocket != 0 {
			n++
		}
	}
	return n
}
