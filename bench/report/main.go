// Report runs benchmark suites, and rewrites their tables and charts.
//
// Usage, from anywhere in the repository:
//
//	go run ./bench/report [-render] [-rounds N] [SUITE...]
//
// Without a suite it runs them all. It writes a suite's tables as soon as that
// suite ends, and goes on after one fails. bench/README.md explains the tables,
// and how to add one.
package main

import (
	"errors"
	"flag"
	"fmt"
	"log"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

var suites = []suite{calls, jobs, fanout, outages, pool, par, servers, rpc, steady, command, recycle, items, nats}

func main() {
	log.SetFlags(0)
	log.SetPrefix("report: ")
	renderOnly := flag.Bool("render", false, "run nothing; rewrite tables and charts from the samples in bench/results")
	rounds := flag.Int("rounds", math.MaxInt, "stop each suite after `N` rounds")
	flag.Parse()
	chosen, err := choose(flag.Args())
	if err != nil {
		log.Fatal(err)
	}
	workspace, err := exec.Command("go", "env", "GOWORK").Output()
	if err != nil {
		log.Fatal(err)
	}
	if err := os.Chdir(filepath.Dir(strings.TrimSpace(string(workspace)))); err != nil {
		log.Fatal(err)
	}

	var failed []string
	for _, s := range chosen {
		began := time.Now()
		var err error
		if !*renderOnly {
			err = s.measure(*rounds)
		}
		err = errors.Join(err, s.render())
		if err != nil {
			log.Printf("%s: %v", s.name, err)
			failed = append(failed, s.name)
		}
		log.Printf("%s took %v", s.name, time.Since(began).Round(time.Second))
	}
	if len(failed) > 0 {
		log.Fatalf("these failed, so some of their tables are old or incomplete: %s", strings.Join(failed, " "))
	}
}

func choose(names []string) (chosen []suite, err error) {
	if len(names) == 0 {
		return suites, nil
	}
	var known []string
	for _, s := range suites {
		known = append(known, s.name)
	}
	for _, name := range names {
		i := slices.Index(known, name)
		if i < 0 {
			return nil, fmt.Errorf("no suite %q; there are %v", name, known)
		}
		chosen = append(chosen, suites[i])
	}
	return chosen, nil
}
