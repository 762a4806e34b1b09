// Package advise tells you whether concurrency helps a job, and how many
// workers to give it. It runs the job at several worker counts and compares the
// times:
//
//	job := func(ctx context.Context, workers int) error {
//		return stride.Each(ctx, files, compress, stride.Workers(workers))
//	}
//	report, err := advise.Sweep(ctx, job, advise.Options{})
//
// The [Report] also says whether the job is CPU-bound or I/O-bound. Use this
// package for work that must be given a number. The calls of package stride
// find one for themselves.
package advise

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"time"

	"github.com/stride-go/stride/internal/cputime"
)

const (
	// scouting is the runs at each count that locate the bend.
	scouting = 3
	// patience is how many times Repeats a count may run while the answer is in doubt.
	patience = 3
	// refinements is the most counts added near the bend.
	refinements = 4
)

// Options adjust [Sweep]. The zero value gives the defaults.
type Options struct {
	// Max is the highest worker count to measure, and must be at least 2. 0
	// means 64, or twice GOMAXPROCS if that is more.
	Max int
	// Repeats is how many times the job runs at each count. If noise leaves the
	// answer in doubt, it runs up to three times as often. 0 means 5.
	Repeats int
	// Budget is the time allowed for the whole sweep. 0 means a minute. Sweep
	// starts no run that it expects to end too late, but it always starts the
	// first, and never cuts a run short.
	Budget time.Duration
	// Prepare, if not nil, is called before each run. Its time is not measured.
	Prepare func(context.Context) error
	// CPUTime returns the processor time that the job has used so far. If it is
	// nil, Sweep uses the time of this process and, except on Windows, of the
	// child processes that it has waited for.
	CPUTime func() time.Duration
}

// Sweep times job with 1, 2, 4 and so on up to Max workers, and with GOMAXPROCS
// workers. It then adds a few counts near the point where more workers stop
// helping. job runs many times, and must do the same work each time.
//
// The first run is a warm-up and is not measured. After it the counts take
// turns in random order, so that a change in the machine's speed favours none
// of them.
//
// Sweep calls job and the functions in opts one at a time, on the caller's
// goroutine. It stops at the first error, or when ctx is done.
func Sweep(ctx context.Context, job func(ctx context.Context, workers int) error, opts Options) (*Report, error) {
	switch {
	case job == nil:
		return nil, errors.New("advise: nil job")
	case opts.Max < 0 || opts.Max == 1:
		return nil, fmt.Errorf("advise: Max %d leaves nothing to compare with one worker", opts.Max)
	case opts.Repeats < 0:
		return nil, fmt.Errorf("advise: negative Repeats %d", opts.Repeats)
	case opts.Budget < 0:
		return nil, fmt.Errorf("advise: negative Budget %v", opts.Budget)
	}
	cores := runtime.GOMAXPROCS(0)
	opts.Max, opts.Repeats = cmp.Or(opts.Max, max(64, 2*cores)), cmp.Or(opts.Repeats, 5)
	if opts.CPUTime == nil {
		opts.CPUTime = cputime.Total
	}
	s := &sweep{Options: opts, job: job, cores: cores, deadline: time.Now().Add(cmp.Or(opts.Budget, time.Minute))}
	err := s.explore(ctx)
	if err != nil && err != errSpent {
		return nil, err
	}
	return newReport(s.measured(), cores, err == errSpent), nil
}

var errSpent = errors.New("the budget is spent")

type sweep struct {
	Options
	job      func(context.Context, int) error
	cores    int
	deadline time.Time

	series  []*series     // by rising count
	longest time.Duration // of any run, with its preparation
}

func (s *sweep) explore(ctx context.Context) error {
	warmUp := &series{workers: min(s.cores, s.Max)}
	if err := s.run(ctx, warmUp); err != nil {
		return err
	}
	s.add(warmUp.workers)
	s.add(s.Max)
	for n := 1; n > 0 && n < s.Max; n *= 2 {
		s.add(n)
	}
	for runs, added := min(scouting, s.Repeats), 0; ; {
		if err := s.fill(ctx, runs); err != nil {
			return err
		}
		j := judge(s.series)
		switch n, ok := j.gap(); {
		case ok && added < refinements:
			s.add(n)
			added++
		case runs < s.Repeats, j.doubtful && runs/patience < s.Repeats:
			runs++
		default:
			return nil
		}
	}
}

func (s *sweep) add(workers int) {
	i, found := slices.BinarySearchFunc(s.series, workers, func(c *series, n int) int { return cmp.Compare(c.workers, n) })
	if !found {
		s.series = slices.Insert(s.series, i, &series{workers: workers})
	}
}

// fill runs rounds until every count has the given number of runs.
func (s *sweep) fill(ctx context.Context, runs int) error {
	for {
		round := slices.DeleteFunc(slices.Clone(s.series), func(c *series) bool { return len(c.seconds) >= runs })
		if len(round) == 0 {
			return nil
		}
		rand.Shuffle(len(round), func(i, j int) { round[i], round[j] = round[j], round[i] })
		for _, c := range round {
			if time.Until(s.deadline) < cmp.Or(c.latest, s.longest) {
				return errSpent
			}
			if err := s.run(ctx, c); err != nil {
				return err
			}
		}
	}
}

func (s *sweep) run(ctx context.Context, c *series) (err error) {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	defer func() {
		if ctx.Err() != nil { // A run that was cut short would look fast.
			err = context.Cause(ctx)
		}
	}()
	preparing := time.Now()
	if s.Prepare != nil {
		if err := s.Prepare(ctx); err != nil {
			return fmt.Errorf("preparing a run: %w", err)
		}
	}
	cpu, began := s.CPUTime(), time.Now()
	if err := s.job(ctx, c.workers); err != nil {
		return fmt.Errorf("run with %s: %w", count(c.workers, "worker"), err)
	}
	c.seconds = append(c.seconds, max(time.Since(began), 1).Seconds())
	c.cpu += s.CPUTime() - cpu
	c.latest = time.Since(preparing)
	s.longest = max(s.longest, c.latest)
	return nil
}

func (s *sweep) measured() []*series {
	return slices.DeleteFunc(s.series, func(c *series) bool { return len(c.seconds) == 0 })
}
