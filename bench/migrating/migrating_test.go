// Package migrating_test runs both sides of each pair in docs/migrating.md.
package migrating_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stride-go/stride/bench/migrating/after"
	"github.com/stride-go/stride/bench/migrating/before"
	"github.com/stride-go/stride/internal/doctest"
)

func TestThePageShowsThisCode(t *testing.T) {
	if err := doctest.Check("../../docs/migrating.md", "before/*.go", "after/*.go"); err != nil {
		t.Error(err)
	}
}

type (
	task   = func(context.Context, string) error
	sample = func(context.Context, []string, task) error
)

func overChannel(run func(context.Context, <-chan string, task) error) sample {
	return func(ctx context.Context, items []string, do task) error {
		ch := make(chan string, len(items))
		for _, item := range items {
			ch <- item
		}
		close(ch)
		return run(ctx, ch, do)
	}
}

func withResults(run func(context.Context, []string, func(context.Context, string) (string, error)) ([]string, error)) sample {
	return func(ctx context.Context, items []string, do task) error {
		got, err := run(ctx, items, func(ctx context.Context, item string) (string, error) {
			return strings.ToUpper(item), do(ctx, item)
		})
		if err == nil && !slices.EqualFunc(got, items, func(r, item string) bool { return r == strings.ToUpper(item) }) {
			return fmt.Errorf("wrong results: %v", got)
		}
		return err
	}
}

func TestBothSidesDoTheSameJob(t *testing.T) {
	var items []string
	for i := range 300 {
		items = append(items, fmt.Sprintf("item %03d", i))
	}
	broken := errors.New("broken")
	for name, pair := range map[string]struct {
		sides              []sample
		returnsErr, goesOn bool // after a failure
	}{
		"errgroup": {[]sample{before.SendAll, after.SendAll, after.SendEach}, true, false},
		"ants":     {[]sample{overChannel(before.Dispatch), overChannel(after.Dispatch)}, false, true},
		"pond":     {[]sample{withResults(before.Download), withResults(after.Download)}, true, false},
		"conc":     {[]sample{before.DeleteAll, after.DeleteAll}, true, true},
		"channel":  {[]sample{overChannel(before.Work), overChannel(after.Work)}, true, false},
	} {
		for side, run := range pair.sides {
			for _, failing := range []string{"", items[20]} {
				t.Run(fmt.Sprintf("%s/side=%d/failing=%s", name, side, failing), func(t *testing.T) {
					var mu sync.Mutex
					var seen []string
					err := run(t.Context(), items, func(_ context.Context, item string) error {
						time.Sleep(100 * time.Microsecond) // so that tasks overlap
						mu.Lock()
						defer mu.Unlock()
						seen = append(seen, item)
						if item == failing {
							return broken
						}
						return nil
					})
					var want error
					if failing != "" && pair.returnsErr {
						want = broken
					}
					if !errors.Is(err, want) {
						t.Errorf("got the error %v, want %v", err, want)
					}
					mu.Lock()
					defer mu.Unlock()
					slices.Sort(seen)
					if (failing == "" || pair.goesOn) && !slices.Equal(seen, items) {
						t.Errorf("%d tasks ran, for %d items", len(seen), len(items))
					}
				})
			}
		}
	}
}
