//go:build unix

package command

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

// A session is a running stride whose jobs can tell that they are alive: each
// opens the FIFO named by $ALIVE, writes a line, and passes it on to its children.
type session struct {
	*testing.T
	cmd           *exec.Cmd
	stdin         io.WriteCloser
	stdout, alive *os.File
	keepOpen      *os.File // of the FIFO, so that it does not end before a job opens it
	stderr        bytes.Buffer
	announcements *bufio.Reader
}

// The exit statuses that docs/command.md promises.
const (
	exitFailed      = 1
	exitInterrupted = 130
)

const (
	announce = `exec 3>"$ALIVE"; echo >&3; `
	// hang is far longer than any test waits, and short enough to leave no lasting litter.
	hang     = "sleep 100"
	patience = 60 * time.Second
)

func start(t *testing.T, input string, args ...string) *session {
	t.Helper()
	needStride(t)
	t.Parallel()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	s := &session{T: t, cmd: exec.CommandContext(ctx, "stride", args...)}
	fifo := filepath.Join(t.TempDir(), "alive")
	must(syscall.Mkfifo(fifo, 0o600))
	var err error
	s.alive, err = os.OpenFile(fifo, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	must(err)
	s.keepOpen, err = os.OpenFile(fifo, os.O_WRONLY, 0)
	must(err)
	must(s.alive.SetReadDeadline(time.Now().Add(patience)))
	s.announcements = bufio.NewReader(s.alive)

	var stdout *os.File
	s.stdout, stdout, err = os.Pipe()
	must(err)
	defer stdout.Close()
	t.Cleanup(func() { s.stdout.Close(); s.alive.Close() })
	s.cmd.Env, s.cmd.Stdout, s.cmd.Stderr = append(os.Environ(), "ALIVE="+fifo), stdout, &s.stderr
	s.stdin, err = s.cmd.StdinPipe()
	must(err)
	must(s.cmd.Start())
	_, err = io.WriteString(s.stdin, input)
	must(err)
	return s
}

func (s *session) awaitJobs(n int) {
	s.Helper()
	for range n {
		if _, err := s.announcements.ReadString('\n'); err != nil {
			s.Fatalf("waiting for %d jobs: %v", n, err)
		}
	}
}

func (s *session) signal(sig os.Signal) {
	s.Helper()
	if err := s.cmd.Process.Signal(sig); err != nil {
		s.Fatal(err)
	}
}

func (s *session) expect(text string) {
	s.Helper()
	got := make([]byte, len(text))
	if _, err := io.ReadFull(s.stdout, got); err != nil || string(got) != text {
		s.Fatalf("read %q and %v, want %q", got, err, text)
	}
}

func diedOf(sig syscall.Signal) int { return -int(sig) - 1 }

// ends checks the exit status, and that no job or descendant of one is left.
func (s *session) ends(status int) {
	s.Helper()
	err := s.cmd.Wait()
	got := s.cmd.ProcessState.Sys().(syscall.WaitStatus)
	if got.ExitStatus() != status && (!got.Signaled() || diedOf(got.Signal()) != status) {
		s.Errorf("got %v, want exit status %d\n%s", err, status, &s.stderr)
	}
	s.keepOpen.Close()
	if _, err := io.ReadAll(s.announcements); err != nil {
		s.Errorf("a process was left behind: %v", err)
	}
}

func (s *session) said(texts ...string) {
	s.Helper()
	for _, want := range texts {
		if !strings.Contains(s.stderr.String(), want) {
			s.Errorf("no %q in %q", want, &s.stderr)
		}
	}
}

func TestInterruptStopsWholeGroups(t *testing.T) {
	for _, sig := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGQUIT} {
		t.Run(sig.String(), func(t *testing.T) {
			s := start(t, "a\nb\nc\n", "run", "-j3", "sh", "-c", announce+hang+" >/dev/null 2>&1 & "+hang)
			s.awaitJobs(3)
			s.signal(sig)
			if sig == syscall.SIGINT {
				s.ends(diedOf(sig))
			} else {
				s.ends(exitInterrupted)
			}
			s.said(`line 1: "a": stopped`, `line 3: "c": stopped`, "0 failed, 0 succeeded; interrupted")
		})
	}
}

func TestAGroupThatIgnoresTheRequestIsKilled(t *testing.T) {
	for name, script := range map[string]string{
		"the command":  `trap "" TERM; ` + announce + hang,
		"a descendant": `(trap "" TERM; ` + announce + hang + ") >/dev/null 2>&1 & wait",
	} {
		t.Run(name, func(t *testing.T) {
			s := start(t, "a\n", "run", "sh", "-c", script)
			s.awaitJobs(1)
			s.signal(os.Interrupt)
			s.ends(diedOf(syscall.SIGINT))
		})
	}
}

func TestAStoppedJobMayCleanUp(t *testing.T) {
	mark := filepath.Join(t.TempDir(), "cleaned")
	s := start(t, mark+"\n", "run", "sh", "-c", `trap 'echo bye; : >"$0"; exit' TERM; `+announce+"while :; do sleep 0.05; done")
	s.awaitJobs(1)
	s.signal(os.Interrupt)
	s.ends(diedOf(syscall.SIGINT))
	if _, err := os.Stat(mark); err != nil {
		t.Error(err)
	}
}

func TestInterruptWhileTheReaderHasStalled(t *testing.T) {
	s := start(t, "a\n", "run", "sh", "-c", announce+"yes")
	s.expect("y\n")
	s.signal(os.Interrupt)
	s.ends(diedOf(syscall.SIGINT))
}

func TestInterruptStopsASweep(t *testing.T) {
	s := start(t, "", "advise", "sh", "-c", announce+hang+" & wait", "{workers}")
	s.awaitJobs(1)
	s.signal(os.Interrupt)
	s.ends(diedOf(syscall.SIGINT))
}

func TestAClosedPipeStopsSilentJobs(t *testing.T) {
	s := start(t, "a\nb\n", "run", "-j2", "sh", "-c", announce+hang+" & wait")
	s.awaitJobs(2)
	s.stdout.Close()
	s.ends(exitFailed)
	s.said(`line 2: "b": stopped`, "0 failed, 0 succeeded; the output is closed")
}

func TestEndlessOutputReachesItsReader(t *testing.T) {
	s := start(t, "a\n", "run", "sh", "-c", announce+"yes")
	s.expect(strings.Repeat("y\n", 100_000))
	s.stdout.Close()
	s.ends(exitFailed)
}

func TestItemsRunAsTheyCome(t *testing.T) {
	s := start(t, "1\n", "run", "echo")
	s.expect("1\n")
	if _, err := io.WriteString(s.stdin, "2\r\n"); err != nil {
		t.Fatal(err)
	}
	s.expect("2\n")
	s.stdin.Close()
	s.ends(0)
}

func TestAFailureEndsTheRunThoughInputIsOpen(t *testing.T) {
	s := start(t, "hang\n", "run", "-j2", "--finish-running=false", "sh", "-c", `test "$0" = hang || exit 3; `+announce+hang)
	s.awaitJobs(1)
	if _, err := io.WriteString(s.stdin, "fail\n"); err != nil {
		t.Fatal(err)
	}
	s.ends(exitFailed)
	s.said(`line 2: "fail": exit status 3`, `line 1: "hang": stopped`, "the input was not read to its end")
}

func TestTimeoutStopsTheWholeGroup(t *testing.T) {
	s := start(t, "a\n", "run", "--timeout=500ms", "sh", "-c", announce+hang+" & exit 0")
	s.ends(exitFailed)
	s.said(`"a": timed out after 500ms`)
}
