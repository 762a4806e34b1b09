// Report runs benchmark suites and rewrites the tables and charts in docs.
//
// Usage, from anywhere in the repository:
//
//	go run ./bench/report [-render] [-rounds N] [SUITE...]
//
// Without a suite it runs them all. A suite's raw output is kept in
// bench/results/SUITE.txt, which benchstat can read.
//
// A suite runs in rounds. In each, the contestants of a case run one after
// another, in an order that package turns rotates. The nth result of one is
// paired with the nth of another, and a ratio is the median of the pairs'
// ratios, with its 95% interval. That takes at least six rounds.
//
// # Adding a suite
//
// Add one file, SUITE.go:
//
//	func init() {
//		register(suite{
//			name:     "queue",
//			rounds:   12,
//			commands: []command{goBench("./queue", "-test.benchtime=50ms")},
//			tables: map[string]table{
//				"speed": targets{{
//					work: "Push", filter: ".name:Push", each: "/case",
//					ours: "/impl:stride", peer: "/impl:channel", want: timesFaster(2),
//				}},
//			},
//		})
//	}
//
// Then mark the place of each table in any page of docs:
//
//	<!-- begin queue/speed -->
//	<!-- end -->
//
// Every suite also has the table SUITE/machine, which names the machine and the
// version of Go. A chart is written to docs/charts/SUITE-KEY.svg.
package main

import (
	"errors"
	"flag"
	"fmt"
	"log"
	"maps"
	"os"
	"path/filepath"
	"slices"
)

func main() {
	log.SetFlags(0)
	log.SetPrefix("report: ")
	renderOnly := flag.Bool("render", false, "run nothing; rewrite tables and charts from the saved results")
	rounds := flag.Int("rounds", 0, "repeat each suite `N` times (default: the suite's own number)")
	flag.Parse()
	if err := report(flag.Args(), *renderOnly, *rounds); err != nil {
		log.Fatal(err)
	}
}

func report(names []string, renderOnly bool, rounds int) error {
	known := slices.Sorted(maps.Keys(suites))
	for _, name := range names {
		if !slices.Contains(known, name) {
			return fmt.Errorf("no suite %q; there are %v", name, known)
		}
	}
	if len(names) == 0 {
		names = known
	}
	root, err := repositoryRoot()
	if err != nil {
		return err
	}
	var errs []error
	for _, name := range names {
		s := suites[name]
		if rounds > 0 {
			s.rounds = rounds
		}
		var err error
		if !renderOnly {
			err = s.run(root, os.Stderr)
		}
		if err == nil {
			err = s.render(root)
		}
		if err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", name, err))
		}
	}
	return errors.Join(errs...)
}

func repositoryRoot() (string, error) {
	dir, err := os.Getwd()
	if err != nil {
		return "", err
	}
	for {
		if _, err := os.Stat(filepath.Join(dir, "bench", "report")); err == nil {
			return dir, nil
		}
		parent := filepath.Dir(dir)
		if parent == dir {
			return "", errors.New("run this inside the stride repository")
		}
		dir = parent
	}
}
