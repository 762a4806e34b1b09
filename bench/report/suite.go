package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"github.com/stride-go/stride/bench/internal/turns"
)

// longestRun keeps a benchmark that hangs from holding up the other suites.
const longestRun = 3 * time.Minute

// A suite is a set of measurements, and the tables and charts made from them.
type suite struct {
	name   string
	pkg    string // its folder, from bench
	runs   []run
	tables map[string]table // by marker: SUITE/KEY
	charts map[string]chart // by file: docs/charts/KEY.svg
}

// A run is one process of the package's test binary, in each of so many rounds.
type run struct {
	rounds int
	flags  []string
	env    []string // KEY=value, added to the environment
}

// bench runs the benchmarks that match pattern, each for benchtime.
func bench(rounds int, benchtime, pattern string, flags ...string) run {
	return run{rounds: rounds, flags: append([]string{"-test.run=^$", "-test.benchtime=" + benchtime, "-test.bench=" + pattern}, flags...)}
}

// apart is bench with a process for each of cases, which fill in the pattern's %s.
// So what stride remembers of one case does not reach the next.
func apart(rounds int, benchtime, pattern string, cases ...string) (runs []run) {
	for _, c := range cases {
		runs = append(runs, bench(rounds, benchtime, fmt.Sprintf(pattern, c)))
	}
	return runs
}

func (s suite) samplesPath() string { return filepath.Join("bench", "results", s.name+".txt") }

// measure replaces the suite's samples. A run that fails sits out the later rounds.
func (s suite) measure(mostRounds int) error {
	binary, err := filepath.Abs(filepath.Join("bench", "results", s.name+".test"))
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(binary), 0o777); err != nil {
		return err
	}
	samples, err := os.Create(s.samplesPath())
	if err != nil {
		return err
	}
	defer samples.Close()
	if out, err := exec.Command("go", "test", "-c", "-vet=off", "-o", binary, "./bench/"+s.pkg).CombinedOutput(); err != nil {
		return fmt.Errorf("%w\n%s", err, out)
	}
	defer os.Remove(binary)

	fmt.Fprintf(samples, "go: %s\ncores: %d\n", runtime.Version(), runtime.NumCPU())
	errs := make([]error, len(s.runs))
	longest := slices.MaxFunc(s.runs, func(a, b run) int { return a.rounds - b.rounds })
	for round := range min(longest.rounds, mostRounds) {
		for i, r := range s.runs {
			if round >= r.rounds || errs[i] != nil {
				continue
			}
			ctx, cancel := context.WithTimeout(context.Background(), longestRun)
			cmd := exec.CommandContext(ctx, binary, r.flags...)
			cmd.Dir, cmd.Stdout, cmd.Stderr = filepath.Join("bench", s.pkg), samples, os.Stderr
			cmd.Env = slices.Concat(cmd.Environ(), r.env, []string{fmt.Sprint(turns.Env, "=", round)})
			if err := cmd.Run(); err != nil {
				errs[i] = fmt.Errorf("%s: %w; see %s", r.flags, err, samples.Name())
			}
			cancel()
		}
	}
	return errors.Join(errs...)
}
