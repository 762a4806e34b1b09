package shape

import (
	"context"
	"sync"

	"github.com/stride-go/stride/internal/call"
	"github.com/stride-go/stride/internal/catch"
	"github.com/stride-go/stride/internal/engine"
	"github.com/stride-go/stride/internal/retry"
)

// Graph is stride.Graph. If it finds a cycle, it returns that and runs nothing.
func Graph[T comparable](ctx context.Context, cfg *engine.Config, roots []T, needs func(T) []T, fn func(context.Context, T) error) (cycle []T, _ error) {
	g, whole := &graph[T]{fn: fn}, false
	planning := catch.Escape{Cancel: func(error) {}}
	planning.Apart(func() { cycle, whole = g.draw(ctx, roots, needs, call.Describer[T](cfg)) })
	if cycle != nil {
		return cycle, nil
	}

	g.Begin(ctx, cfg, g, len(g.nodes))
	if planning.Aborted() {
		g.Escape.Apart(planning.Raise) // The items found so far go to OnSkip.
	}
	g.Engine.Parks = true
	g.Engine.OpenFront(true)
	g.Escape.Guard(func() {
		g.mu.Lock()
		defer g.mu.Unlock()
		for i := range g.nodes {
			if whole && g.nodes[i].missing == 0 {
				g.push(i)
			}
		}
	})
	g.Launch()
	g.Join()
	for i := range g.nodes {
		if n := &g.nodes[i]; !n.settled {
			g.Undone(n.item, &retry.Ending{Outcome: retry.Undone})
		}
	}
	g.Escape.Raise()
	return nil, g.Err()
}

// The tasks of a graph are the indexes of its nodes.
type graph[T comparable] struct {
	call.Call[int]
	engine.Queue[int] // nil, for the Front has the tasks
	plan[T]
	fn func(context.Context, T) error
	mu sync.Mutex // guards the nodes' missing and settled
}

func (g *graph[T]) push(i int) {
	n := &g.nodes[i]
	g.Engine.Front.Push(engine.Entry[int]{Item: i, Traits: n.traits, Priority: n.chain})
	n.settled = true
}

func (g *graph[T]) Run(ctx context.Context, i int) error { return g.fn(ctx, g.nodes[i].item) }

// End need not nudge: its worker goes on to take a task or to leave, and both do.
func (g *graph[T]) End(i int, e *retry.Ending) {
	if e == nil {
		g.Succeeded()
		g.Escape.Guard(func() { g.release(i) }) // A key that cannot be hashed panics.
		return
	}
	g.Record(-1, g.nodes[i].item, e)
	if !e.Cancelled() {
		for _, user := range g.doom(i) {
			g.Skip(g.nodes[user].item)
		}
	}
}

func (g *graph[T]) release(i int) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, user := range g.usersOf(i) {
		g.nodes[user].missing--
		if g.nodes[user].missing == 0 {
			g.push(user)
		}
	}
}

// doom settles all that waits on a failed node, and returns it.
func (g *graph[T]) doom(failed int) []int {
	g.mu.Lock()
	defer g.mu.Unlock()
	doomed := []int{failed}
	for k := 0; k < len(doomed); k++ {
		for _, user := range g.usersOf(doomed[k]) {
			if !g.nodes[user].settled {
				g.nodes[user].settled, doomed = true, append(doomed, user)
			}
		}
	}
	return doomed[1:]
}
