package stride

import (
	"context"
	"fmt"
	"strings"

	"github.com/stride-go/stride/internal/shape"
)

// Graph is like [Each] for items that depend on other items, as the steps of a
// build do. needs returns the items that must succeed before the given one
// starts. Graph runs the roots and everything that they need, directly or not,
// once each.
//
// It calls needs once for each item, before any task runs, and ignores repeats
// in the result. If the items form a cycle, it returns a [*CycleError], runs
// nothing and passes nothing to [OnSkip].
//
// When several items are ready, the one with the longest chain of items waiting
// for it starts first. With [Size], a chain's length is the sum of its sizes.
//
// With [KeepGoing], a failure skips only the items that depend on the failed
// one. They go to OnSkip, and do not count as failures.
func Graph[T comparable](ctx context.Context, roots []T, needs func(T) []T, fn func(context.Context, T) error, opts ...Option) error {
	need("Graph", "needs", needs != nil)
	need("Graph", "fn", fn != nil)
	cycle, err := shape.Graph(ctx, configureFor[T, any]("Graph", joining, fn, opts), roots, needs, fn)
	if cycle == nil {
		return err
	}
	e := new(CycleError)
	for _, item := range cycle {
		e.Items = append(e.Items, item)
	}
	return e
}

// A CycleError reports that items of a [Graph] depend on one another in a
// circle.
type CycleError struct {
	Items []any // each needs the next, and the last needs the first
}

// Error names the items, or the first few of a long cycle.
func (e *CycleError) Error() string {
	const most = 10
	var names []string
	for _, item := range e.Items[:min(len(e.Items), most)] {
		names = append(names, fmt.Sprint(item))
	}
	if len(e.Items) > most {
		names = append(names, fmt.Sprintf("%d more", len(e.Items)-most))
	}
	return "stride: cycle: " + strings.Join(append(names, names[:min(len(names), 1)]...), " needs ")
}
