package main

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/stride-go/stride/bench/internal/turns"
)

// A suite is a set of measurements, and the tables and charts made from them.
type suite struct {
	name     string
	commands []command
	rounds   int // how often the commands run; 0 means once

	tables map[string]table // by marker: SUITE/KEY
	charts map[string]chart // by file: docs/charts/SUITE-KEY.svg
}

// A command runs the test binary of a package, which prints results in Go's
// benchmark format, in any units:
//
//	BenchmarkLoad/offered=400/impl=stride 1 391 goodput/s 2100000 p99-ns
//
// Results are paired by their order: the nth of one benchmark with the nth of
// another. So contestants must run equally often, and should share a command.
type command struct {
	pkg   string // relative to bench
	flags []string
	env   []string // KEY=value, added to the environment
	gap   int      // rounds to sit out after each run
}

var suites = map[string]suite{}

func register(s suite) { suites[s.name] = s }

// goBench runs the benchmarks of pkg. The flags are the test binary's, and may
// narrow -test.bench.
func goBench(pkg string, flags ...string) command {
	return command{pkg: pkg, flags: append([]string{"-test.run=^$", "-test.bench=."}, flags...)}
}

// every returns c, to be run in only the first of every n rounds.
func (c command) every(n int) command {
	c.gap = n - 1
	return c
}

func (s suite) resultsPath(root string) string {
	return filepath.Join(root, "bench", "results", s.name+".txt")
}

// run measures, and replaces the saved results only if every command succeeds.
// Until then the finished rounds are in SUITE.txt.partial, which a failure leaves.
func (s suite) run(root string, progress io.Writer) error {
	dir, err := os.MkdirTemp("", "report")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	binaries := map[string]string{} // by package
	for _, c := range s.commands {
		if binaries[c.pkg] != "" {
			continue
		}
		binaries[c.pkg] = filepath.Join(dir, filepath.Base(c.pkg)+".test")
		build := exec.Command("go", "test", "-c", "-vet=off", "-o", binaries[c.pkg], c.pkg)
		build.Dir = filepath.Join(root, "bench")
		if out, err := build.CombinedOutput(); err != nil {
			return fmt.Errorf("building %s: %w\n%s", c.pkg, err, out)
		}
	}
	var out bytes.Buffer
	partial := s.resultsPath(root) + ".partial"
	both := io.MultiWriter(&out, progress)
	fmt.Fprintf(&out, "go: %s\ncores: %d\ngoos: %s\ngoarch: %s\n", runtime.Version(), runtime.NumCPU(), runtime.GOOS, runtime.GOARCH)
	for round := range max(s.rounds, 1) {
		fmt.Fprintf(both, "# round %d\n", round+1)
		for _, c := range s.commands {
			if round%(c.gap+1) != 0 {
				continue
			}
			cmd := exec.Command(binaries[c.pkg], c.flags...)
			cmd.Dir = filepath.Join(root, "bench", c.pkg)
			cmd.Env = slices.Concat(cmd.Environ(), c.env, []string{fmt.Sprint(turns.Env, "=", round/(c.gap+1))})
			cmd.Stdout, cmd.Stderr = both, os.Stderr
			if err := cmd.Run(); err != nil {
				return fmt.Errorf("%s %s: %w", c.pkg, strings.Join(c.flags, " "), err)
			}
		}
		if err := writeFile(partial, out.Bytes()); err != nil {
			return err
		}
	}
	return os.Rename(partial, s.resultsPath(root))
}

// render rewrites the suite's tables and charts from its saved results.
func (s suite) render(root string) error {
	f, err := os.Open(s.resultsPath(root))
	if err != nil {
		return err
	}
	defer f.Close()
	rs, err := readResults(f, f.Name())
	if err != nil {
		return err
	}
	blocks := map[string]string{s.name + "/machine": rs.machine(s.name)}
	for key, t := range s.tables {
		if blocks[s.name+"/"+key], err = t.markdown(rs); err != nil {
			return fmt.Errorf("table %s: %w", key, err)
		}
	}
	placed, err := fillPages(filepath.Join(root, "docs"), blocks)
	if err != nil {
		return err
	}
	for key, c := range s.charts {
		svg, err := c.svg(rs)
		if err != nil {
			return fmt.Errorf("chart %s: %w", key, err)
		}
		if err := writeFile(filepath.Join(root, "docs", "charts", s.name+"-"+key+".svg"), svg); err != nil {
			return err
		}
	}
	for _, key := range slices.Sorted(maps.Keys(s.tables)) {
		if name := s.name + "/" + key; !placed[name] {
			return fmt.Errorf("no page in docs has the marker %s", beginMarker(name))
		}
	}
	return nil
}

func writeFile(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return os.WriteFile(path, data, 0o666)
}
