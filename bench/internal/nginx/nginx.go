// Package nginx runs Debian's nginx for a test or a benchmark, on a free loopback
// port and in a temporary directory. It needs Linux.
package nginx

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stride-go/stride/internal/testport"
)

// binary is not on a plain user's PATH.
const binary = "/usr/sbin/nginx"

// With no master, nginx is one process that keeps the user who started it.
const frame = `daemon off;
master_process off;
pid nginx.pid;
error_log stderr crit;
events { worker_connections 8192; }
http {
	access_log off;
	keepalive_requests 1000000;
	client_body_temp_path tmp;
	proxy_temp_path tmp;
	fastcgi_temp_path tmp;
	uwsgi_temp_path tmp;
	scgi_temp_path tmp;
	%s
}
`

const longestStart = 10 * time.Second

// A Server is one nginx. Its methods fail the test if they cannot do their job,
// and must not be called concurrently.
type Server struct {
	Addr string // 127.0.0.1:port, the same after Restart
	URL  string // http:// and Addr
	Dir  string // relative paths in the configuration start here; files are served from html

	tb      testing.TB
	process *os.Process   // nil while stopped
	exited  chan struct{} // closed once process has been waited for
}

// Start runs nginx until the test ends, and returns once it listens. conf goes in
// the http block, with $ADDR replaced by the address:
//
//	server { listen $ADDR; location / { return 200 "ok"; } }
func Start(tb testing.TB, conf string) *Server {
	tb.Helper()
	addr := fmt.Sprint("127.0.0.1:", testport.Reserve(tb))
	s := &Server{Addr: addr, URL: "http://" + addr, tb: tb, Dir: tb.TempDir()}
	conf = fmt.Sprintf(frame, strings.ReplaceAll(conf, "$ADDR", s.Addr))
	s.check(os.WriteFile(filepath.Join(s.Dir, "nginx.conf"), []byte(conf), 0o600))
	tb.Cleanup(s.Stop)
	s.Restart()
	return s
}

// Restart stops nginx if it runs, starts it afresh, and returns once it listens.
func (s *Server) Restart() {
	s.tb.Helper()
	s.Stop()
	pidFile := filepath.Join(s.Dir, "nginx.pid") // nginx writes it after it has bound the port.
	s.check(os.RemoveAll(pidFile))
	var complaints bytes.Buffer
	cmd := exec.Command(binary, "-e", "stderr", "-p", s.Dir, "-c", "nginx.conf")
	cmd.Stderr, cmd.SysProcAttr = &complaints, &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	s.check(cmd.Start())
	exited := make(chan struct{})
	s.process, s.exited = cmd.Process, exited
	go func() {
		defer close(exited)
		_ = cmd.Wait() // It is killed, or has complaints.
	}()
	for giveUp := time.After(longestStart); ; {
		select {
		case <-exited:
			s.tb.Fatalf("nginx did not start: %s", &complaints)
		case <-giveUp:
			s.tb.Fatalf("nginx did not start within %v", longestStart)
		case <-time.After(time.Millisecond):
			if _, err := os.Stat(pidFile); err == nil {
				return
			}
		}
	}
}

// Stop kills nginx, if it runs. Its connections break and new ones are refused.
func (s *Server) Stop() {
	if s.process != nil {
		_ = s.process.Kill() // It may have gone by itself.
		<-s.exited
		s.process = nil
	}
}

func (s *Server) check(err error) {
	s.tb.Helper()
	if err != nil {
		s.tb.Fatalf("nginx: %v", err)
	}
}
