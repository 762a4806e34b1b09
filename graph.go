package stride

import (
	"context"
	"fmt"
	"strings"

	"github.com/stride-go/stride/internal/shape"
)

// Graph is [Each] for items that need other items, as the steps of a build do. It runs each root
// and all that it needs, once each, and every item after its needs have succeeded.
//
// It calls needs once for each item, before any task runs. A repeated need counts once. If there
// is a cycle, it takes no item and returns a [*CycleError]. Of the items that are ready, those start
// first on which the longest chain waits, measured by [Size] if that is given.
//
// With [KeepGoing], a failure skips only what needs it. Those items go to [OnSkip], and are no failures.
func Graph[T comparable](ctx context.Context, roots []T, needs func(T) []T, fn func(context.Context, T) error, opts ...Option) error {
	need("Graph", "needs", needs != nil)
	need("Graph", "fn", fn != nil)
	cycle, err := shape.Graph(ctx, configureFor[T, any]("Graph", joining, opts), roots, needs, fn)
	if cycle == nil {
		return err
	}
	e := new(CycleError)
	for _, item := range cycle {
		e.Items = append(e.Items, item)
	}
	return e
}

// A CycleError says that items of a [Graph] need one another.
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
