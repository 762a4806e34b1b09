package command

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/stride-go/stride/bench/internal/turns"
)

// BenchmarkCost gives the runners jobs that do next to nothing, so that their own work shows.
func BenchmarkCost(b *testing.B) {
	const jobs, slowJobs, items, logged = 1000, 100, 10_000_000, 1_000_000
	stride, cores := build(b), strconv.Itoa(runtime.GOMAXPROCS(0))
	b.Setenv("PARALLEL_HOME", b.TempDir())
	many, fewer := lines(b, items, strconv.Itoa), lines(b, items/5, strconv.Itoa)
	log := lines(b, logged, func(i int) string {
		return fmt.Sprintf(`{"v":1,"seq":%d,"items":["%[1]d"],"status":"succeeded","exit":0,"start":"2026-03-01T12:00:00.25Z","seconds":0.002,"tries":1}`, i)
	})
	var g turns.Group
	for _, c := range []struct {
		name, input string
		jobs        int // to divide the processor time by; 0: it is not shown
		args        []string
	}{
		{"job/impl=stride", lines(b, jobs, strconv.Itoa), jobs, []string{stride, "run", "true"}},
		{"job/impl=xargs", lines(b, jobs, strconv.Itoa), jobs, []string{"xargs", "-n", "1", "-P", cores, "true"}},
		{"job/impl=parallel", lines(b, slowJobs, strconv.Itoa), slowJobs, []string{"parallel", "true"}},
		{"fill/impl=stride", fewer, 0, []string{stride, "run", "-X", "echo"}},
		{"fill/impl=xargs", fewer, 0, []string{"xargs", "-P", cores, "echo"}},
		{"pipe/impl=stride", many, 0, []string{stride, "run", "--pipe", "wc", "-l"}},
		{"pipe/impl=parallel", many, 0, []string{"parallel", "--pipe", "wc", "-l"}},
		{"resume/impl=stride", lines(b, logged, strconv.Itoa), 0, []string{stride, "run", "--joblog", log, "--resume", "false"}},
	} {
		if strings.HasSuffix(c.name, "=stride") { // Each case starts with stride.
			g.Run(b)
		}
		g.Add("case="+c.name, func(b *testing.B) {
			if _, err := exec.LookPath(c.args[0]); err != nil {
				b.Skip(err)
			}
			var own, all time.Duration
			for b.Loop() {
				o, a := processorTime(b, c.input, c.args)
				own, all = own+o, all+a
			}
			if c.jobs > 0 {
				b.ReportMetric(float64(own)/float64(b.N*c.jobs), "own-ns")
				b.ReportMetric(float64(all)/float64(b.N*c.jobs), "all-ns")
			}
		})
	}
	g.Run(b)
}

// lines writes a file of lines 1 to n.
func lines(b *testing.B, n int, line func(int) string) string {
	f, err := os.Create(filepath.Join(b.TempDir(), "lines"))
	if err != nil {
		b.Fatal(err)
	}
	defer f.Close()
	w := bufio.NewWriter(f)
	for i := range n {
		fmt.Fprintln(w, line(i+1))
	}
	if err := w.Flush(); err != nil {
		b.Fatal(err)
	}
	return f.Name()
}

// processorTime runs a command with its output in a pipe, and returns what it used without and with its children.
func processorTime(b *testing.B, input string, args []string) (own, all time.Duration) {
	check := func(err error) {
		if err != nil {
			b.Fatal(err)
		}
	}
	in, err := os.Open(input)
	check(err)
	defer in.Close()
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = in, io.Discard, os.Stderr
	check(cmd.Start())
	// Until a process is reaped its own clock can be read, by the id that clock_getcpuclockid(3) gives.
	for err = unix.EINTR; err == unix.EINTR; {
		err = unix.Waitid(unix.P_PID, cmd.Process.Pid, new(unix.Siginfo), unix.WEXITED|unix.WNOWAIT, nil)
	}
	check(err)
	var clock unix.Timespec
	check(unix.ClockGettime(int32(^cmd.Process.Pid<<3|2), &clock))
	check(cmd.Wait())
	return time.Duration(clock.Nano()), cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
}
