// Package pgtest runs a throwaway PostgreSQL server for tests and benchmarks.
//
// It uses the programs of Debian's postgresql package, and touches no cluster
// but its own.
package pgtest

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stride-go/stride/internal/testport"
)

// programs matches the server of each installed major version.
var programs = "/usr/lib/postgresql/*/bin/postgres"

// longestWait bounds a start or a stop, on however loaded a machine.
const longestWait = time.Minute

// A Server is a PostgreSQL cluster in a temporary directory, listening on a free
// loopback port. Its methods fail the test if they go wrong, so call them from
// the test's goroutine.
type Server struct {
	tb       testing.TB
	bin, dir string
	port     int
	settings []string
	attr     *syscall.SysProcAttr

	process *os.Process   // nil while stopped
	exited  chan struct{} // closed once process has been reaped
}

// New starts a server with settings such as "max_connections=20", and removes it
// when the test ends. If PostgreSQL is not installed it skips the test, or fails
// it when STRIDE_NEED_SERVERS is 1.
func New(tb testing.TB, settings ...string) *Server {
	tb.Helper()
	found, _ := filepath.Glob(programs) // The pattern is well formed.
	if len(found) == 0 {
		const missing = "PostgreSQL is not installed: run scripts/install-packages"
		if os.Getenv("STRIDE_NEED_SERVERS") == "1" {
			tb.Fatal(missing)
		}
		tb.Skip(missing)
	}
	s := &Server{tb: tb, bin: filepath.Dir(found[len(found)-1]), port: testport.Reserve(tb), settings: settings}

	// The parent of tb.TempDir is closed to the user that root runs the server as.
	var err error
	s.dir, err = os.MkdirTemp("", "pgtest")
	s.check(err)
	tb.Cleanup(func() { s.check(os.RemoveAll(s.dir)) })
	s.attr, err = prepare(s.dir)
	s.check(err)

	initdb := s.command("initdb", "--username=postgres", "--auth=trust", "--encoding=UTF8", "--locale=C", "--no-sync")
	if out, err := initdb.CombinedOutput(); err != nil {
		tb.Fatalf("pgtest: initdb: %v\n%s", err, out)
	}
	tb.Cleanup(s.Stop)
	s.Start()
	return s
}

// URL connects as the superuser postgres, who needs no password. It stays the
// same across restarts.
func (s *Server) URL() string {
	return fmt.Sprintf("postgres://postgres@127.0.0.1:%d/postgres?sslmode=disable", s.port)
}

// Start starts a stopped server, and returns when it accepts connections.
func (s *Server) Start() {
	s.tb.Helper()
	if s.process != nil {
		return
	}
	args := []string{"-h", "127.0.0.1", "-p", strconv.Itoa(s.port), "-k", ""} // no Unix socket
	for _, setting := range s.settings {
		args = append(args, "-c", setting)
	}
	log, err := os.Create(filepath.Join(s.dir, "log"))
	s.check(err)
	defer log.Close()
	cmd := s.command("postgres", args...)
	cmd.Stderr = log
	s.check(cmd.Start())
	exited := make(chan struct{})
	s.process, s.exited = cmd.Process, exited
	go func() {
		_ = cmd.Wait() // The log says more than the exit status.
		close(exited)
	}()

	for deadline := time.Now().Add(longestWait); !s.ready(); {
		select {
		case <-exited:
			s.process = nil
		case <-time.After(5 * time.Millisecond):
		}
		if s.process == nil || time.Now().After(deadline) {
			out, _ := os.ReadFile(log.Name())
			s.tb.Fatalf("pgtest: the server did not start:\n%s", out)
		}
	}
}

// Stop drops every connection, and returns when the server has gone. What was
// committed is kept.
func (s *Server) Stop() {
	s.tb.Helper()
	if s.process == nil {
		return
	}
	s.check(s.process.Signal(os.Interrupt)) // PostgreSQL's fast shutdown
	select {
	case <-s.exited:
		s.process = nil
	case <-time.After(longestWait):
		s.check(errors.Join(errors.New("the server did not stop"), s.process.Kill()))
	}
}

// Restart is Stop and then Start.
func (s *Server) Restart() {
	s.tb.Helper()
	s.Stop()
	s.Start()
}

// ready reads the status line of the server's lock file, as pg_ctl does. Unlike a
// probe of the port, it needs no free connection.
func (s *Server) ready() bool {
	const pidLine, statusLine = 0, 7
	text, _ := os.ReadFile(filepath.Join(s.dir, "data", "postmaster.pid"))
	lines := strings.Split(string(text), "\n")
	return len(lines) > statusLine && lines[pidLine] == strconv.Itoa(s.process.Pid) &&
		strings.TrimSpace(lines[statusLine]) == "ready"
}

func (s *Server) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(s.bin, program), append([]string{"-D", "data"}, args...)...)
	cmd.Dir, cmd.SysProcAttr = s.dir, s.attr
	return cmd
}

func (s *Server) check(err error) {
	s.tb.Helper()
	if err != nil {
		s.tb.Fatalf("pgtest: %v", err)
	}
}
