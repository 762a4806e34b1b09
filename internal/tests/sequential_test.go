package tests

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stride-go/stride"
	"pgregory.net/rapid"
)

// A scriptedItem says how the task of one item goes.
type scriptedItem struct {
	Takes    time.Duration
	Refusals int
	Fails    bool
}

// A scriptedJob is the input of a call, and its options.
type scriptedJob struct {
	Items                     []scriptedItem
	Workers, Retries, Buffer  int
	Shared, Nested, KeepGoing bool
}

var scriptedJobs = rapid.Custom(func(t *rapid.T) scriptedJob {
	item := rapid.Custom(func(t *rapid.T) scriptedItem {
		return scriptedItem{
			Takes:    rapid.SampledFrom([]time.Duration{0, time.Microsecond, time.Millisecond, 3 * time.Second}).Draw(t, "takes"),
			Refusals: max(0, rapid.IntRange(0, 20).Draw(t, "refusals")-17),
			Fails:    rapid.IntRange(0, 30).Draw(t, "fails") == 20,
		}
	})
	return scriptedJob{
		Items:     rapid.SliceOfN(item, rapid.IntRange(0, 40).Draw(t, "least"), 60).Draw(t, "items"),
		Workers:   rapid.IntRange(0, 5).Draw(t, "workers"),
		Retries:   3 - rapid.IntRange(0, 3).Draw(t, "fewer retries"),
		Buffer:    rapid.IntRange(-1, 5).Draw(t, "buffer"),
		Shared:    rapid.Bool().Draw(t, "shared"),
		Nested:    rapid.Bool().Draw(t, "nested"),
		KeepGoing: rapid.Bool().Draw(t, "keep going"),
	}
})

// loop is the model: the tries that each item needs, and the items that fail.
func (j scriptedJob) loop() (tries, failed []int) {
	for i, item := range j.Items {
		tries = append(tries, min(item.Refusals, j.Retries)+1)
		if item.Fails || item.Refusals > j.Retries {
			failed = append(failed, i)
		}
	}
	return tries, failed
}

// A record is what a scripted downstream has seen.
type record struct {
	tries []int

	mu       sync.Mutex
	refusals int  // since the last success
	dead     bool // so many came in a row that a call may give up
}

func (r *record) note(err error, retries int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if err == nil {
		r.refusals = 0
	} else if errors.Is(err, stride.ErrOverloaded) {
		r.refusals++
	}
	r.dead = r.dead || r.refusals > cmp.Or(retries, 8)
}

// prepare returns the job's task and options, and where the task records its tries.
func (j scriptedJob) prepare(hasSource bool) (fn itemFunc, opts []stride.Option, seen *record) {
	opts = []stride.Option{stride.Retries(j.Retries), stride.Workers(j.Workers)}
	l := stride.NewLimiter(stride.Fixed(j.Workers))
	if j.Shared {
		opts = append(opts, stride.WithLimiter(l))
	}
	if j.KeepGoing {
		opts = append(opts, stride.KeepGoing())
	}
	if hasSource && j.Buffer >= 0 {
		opts = append(opts, stride.Buffer(j.Buffer))
	}
	tries := make([]int, len(j.Items))
	seen = &record{tries: tries}
	return func(ctx context.Context, i int) (err error) {
		defer func() { seen.note(err, j.Retries) }()
		tries[i]++
		item := j.Items[i]
		if j.Nested {
			err = stride.Each(ctx, upTo(2), sleeping(item.Takes), stride.WithLimiter(l))
		} else {
			err = nap(ctx, item.Takes)
		}
		switch {
		case err != nil:
			return err
		case tries[i] <= item.Refusals:
			return stride.Overloaded(scriptedError(i), item.Takes)
		case item.Fails:
			return scriptedError(i)
		}
		return nil
	}, opts, seen
}

// A scriptedError is the index of the item that failed.
type scriptedError int

func (scriptedError) Error() string { return "scripted" }

// checkScripted runs a property in bubbles. Its jobs are the same each time, unless -rapid.seed is given.
func checkScripted(t *testing.T, property func(*rapid.T, scriptedJob)) {
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		wantErr(t, seed.Set("1"), nil)
		defer func() { wantErr(t, seed.Set("0"), nil) }()
	}
	rapid.Check(t, func(t *rapid.T) {
		job := scriptedJobs.Draw(t, "job")
		rapid.SyncTest(t, func(t *rapid.T) { property(t, job) })
	})
}

func TestCallsDoWhatASequentialLoopWould(t *testing.T) {
	for _, c := range joiningCalls {
		hasSource := slices.ContainsFunc(sourceCalls, func(s sourceCall) bool { return s.name == c.name })
		t.Run(c.name, func(t *testing.T) {
			checkScripted(t, func(t *rapid.T, job scriptedJob) {
				wantTries, wantFailed := job.loop()
				fn, opts, seen := job.prepare(hasSource)
				var tasks census
				err := c.run(context.Background(), len(job.Items), tasks.watch(fn), opts...)
				if tasks.running > 0 || job.Workers > 0 && tasks.peak > job.Workers {
					t.Fatalf("%d still run, and %d ran at once", tasks.running, tasks.peak)
				}
				if seen.dead {
					for i, tries := range seen.tries {
						if tries > wantTries[i] || err == nil && (tries < wantTries[i] || wantFailed != nil) {
							t.Fatalf("got %v after the tries %v, want at most %v", err, seen.tries, wantTries)
						}
					}
					return
				}
				if !job.KeepGoing && len(wantFailed) > 0 {
					if i, ok := errors.AsType[scriptedError](err); !ok || !slices.Contains(wantFailed, int(i)) {
						t.Fatalf("got %v of item %d, want the error of one of %v", err, i, wantFailed)
					}
					return
				}
				var failed []int
				for _, e := range stride.Failures(err) {
					failed = append(failed, e.Item.(int))
				}
				slices.Sort(failed)
				if !slices.Equal(failed, wantFailed) || (err == nil) != (wantFailed == nil) {
					t.Fatalf("got %v of the items %v, want %v to fail", err, failed, wantFailed)
				}
				if !slices.Equal(seen.tries, wantTries) {
					t.Fatalf("tries %v, want %v", seen.tries, wantTries)
				}
			})
		})
	}
}

func TestStreamYieldsWhatASequentialLoopWould(t *testing.T) {
	type step struct {
		item   int
		failed bool
	}
	checkScripted(t, func(t *rapid.T, job scriptedJob) {
		_, failed := job.loop()
		var got, want []step
		for i := range job.Items {
			want = append(want, step{i, slices.Contains(failed, i)})
			if want[i].failed && !job.KeepGoing {
				break
			}
		}
		fn, opts, seen := job.prepare(true)
		for i, err := range stride.Stream(context.Background(), stride.FromSlice(upTo(len(job.Items))), echoing(fn), opts...) {
			got = append(got, step{i, errors.Is(err, scriptedError(i))})
		}
		if !seen.dead && !slices.Equal(got, want) {
			t.Fatalf("yielded %v, want %v", got, want)
		}
	})
}

func TestNilErrorMeansEveryItemSucceeded(t *testing.T) {
	checkScripted(t, func(t *rapid.T, job scriptedJob) {
		c := joiningCalls[rapid.IntRange(0, len(joiningCalls)-1).Draw(t, "call")]
		trigger := rapid.IntRange(0, len(job.Items)).Draw(t, "the item that cancels")
		ctx, cancel := context.WithCancelCause(context.Background())
		defer cancel(nil)
		fn, opts, _ := job.prepare(false)
		succeeded := make([]bool, len(job.Items))
		err := c.run(ctx, len(job.Items), func(ctx context.Context, i int) error {
			err := fn(ctx, i)
			succeeded[i] = err == nil
			if i == trigger {
				cancel(errStopped)
			}
			return err
		}, opts...)
		if _, failed := errors.AsType[scriptedError](err); !failed && !errors.Is(err, errStopped) && (err != nil || slices.Contains(succeeded, false)) {
			t.Fatalf("%s returned %v, and these succeeded: %v", c.name, err, succeeded)
		}
	})
}
