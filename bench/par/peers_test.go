package par_test

import (
	"bytes"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
)

// A peer is a program in another language that measures itself. Its last arguments
// are the work, its length, and the nanoseconds to warm up and to measure. It prints
// the mean nanoseconds for a call.
type peer struct {
	name    string // also its folder
	tool    string // without which it is skipped
	command []string
	install func() error
}

var rayon = peer{"rayon", "cargo", []string{"target/release/rayon-peer"}, sync.OnceValue(func() error {
	return runIn("rayon", "cargo", "build", "--release", "--locked", "--quiet", "--target-dir=target")
})}

var numpy = peer{"numpy", "python3", []string{"target/bin/python", "main.py"}, sync.OnceValue(func() error {
	if _, err := os.Stat("numpy/target/bin/pip"); err != nil {
		if err := runIn("numpy", "python3", "-m", "venv", "target"); err != nil {
			return err
		}
	}
	return runIn("numpy", "target/bin/python", "-m", "pip", "install", "--disable-pip-version-check", "--requirement=requirements.txt")
})}

func runIn(dir, program string, args ...string) error {
	cmd := exec.Command(program, args...)
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", cmd, err, out)
	}
	return nil
}

// impl reports the time that p measures for the work, on as many threads as par
// has, if it can use them. It gets input on its standard input.
func (p peer) impl(work string, n int, input []byte) contestant {
	return contestant{p.name, func(b *testing.B) {
		if _, err := exec.LookPath(p.tool); err != nil {
			b.Skip(err)
		}
		if err := p.install(); err != nil {
			b.Fatal(err)
		}
		// The program runs for all of -benchtime, so b.Loop starts it only once. If
		// -benchtime is a count, the length is 0, and each start times one batch.
		length, _ := time.ParseDuration(flag.Lookup("test.benchtime").Value.String())
		args := slices.Concat(p.command[1:], []string{work, strconv.Itoa(n), fmt.Sprint(warmUpTime.Nanoseconds()), fmt.Sprint(length.Nanoseconds())})
		var total float64
		for b.Loop() {
			cmd := exec.Command(p.command[0], args...)
			cmd.Dir, cmd.Stdin, cmd.Stderr = p.name, bytes.NewReader(input), os.Stderr
			// The idle threads of NumPy's linear algebra would spin beside its sort.
			cmd.Env = append(cmd.Environ(), fmt.Sprint("RAYON_NUM_THREADS=", runtime.GOMAXPROCS(0)), "OPENBLAS_NUM_THREADS=1")
			out, err := cmd.Output()
			if err != nil {
				b.Fatal(err)
			}
			nanos, err := strconv.ParseFloat(strings.TrimSpace(string(out)), 64)
			if err != nil {
				b.Fatal(err)
			}
			total += nanos
		}
		b.ReportMetric(total/float64(b.N), "ns/op")
	}}
}
