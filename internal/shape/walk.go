package shape

import (
	"context"
	"sync"

	"github.com/stride-go/stride/internal/call"
	"github.com/stride-go/stride/internal/engine"
	"github.com/stride-go/stride/internal/queue"
	"github.com/stride-go/stride/internal/retry"
)

// Walk is stride.Walk.
func Walk[T any](ctx context.Context, cfg *engine.Config, roots []T, fn func(context.Context, T, func(T)) error) error {
	w := &walk[T]{fn: fn}
	w.Begin(ctx, cfg, w, -1)
	pushRoots := func() {
		for ; len(roots) > 0; roots = roots[1:] {
			w.push(w.entry(roots[0]))
		}
	}
	w.describe = call.Describer[T](cfg)
	if w.describe != nil || cfg.NewestFirst {
		w.Engine.OpenFront(true)
		w.Escape.Apart(pushRoots)
	} else {
		pushRoots()
	}
	for _, root := range roots {
		w.Skip(root)
	}
	return w.Complete()
}

type walk[T any] struct {
	call.Call[T]
	fn       func(context.Context, T, func(T)) error
	describe func(T) engine.Traits // may be nil

	adding sync.Mutex     // guards pushes, and the state of each try
	found  queue.Queue[T] // has no bound: a task that waited for room could deadlock the walk
	pushed int64
}

func (w *walk[T]) entry(item T) engine.Entry[T] {
	e := engine.Entry[T]{Item: item}
	if w.describe != nil {
		e.Traits = w.describe(item)
	}
	return e
}

func (w *walk[T]) push(e engine.Entry[T]) {
	if w.Engine.Front == nil {
		w.found.Push(e.Item)
		return
	}
	w.pushed++
	if w.Engine.NewestFirst {
		e.Priority = w.pushed
	}
	w.Engine.Front.Push(e)
}

func (w *walk[T]) Take(*engine.Runner) (engine.Task[T], bool) {
	item, ok := w.found.Pop()
	return engine.Task[T]{Item: item}, ok
}

func (w *walk[T]) Ready() bool  { return w.found.Ready() }
func (w *walk[T]) Waiting() int { return w.found.Len() }

func (w *walk[T]) Run(ctx context.Context, item T) (err error) {
	var try struct{ added, over bool }
	defer func() {
		w.adding.Lock()
		defer w.adding.Unlock()
		try.over = true
		if try.added && err != nil {
			err = retry.Last(err)
		}
	}()
	return w.fn(ctx, item, func(more T) {
		e := w.entry(more)
		w.adding.Lock()
		defer w.adding.Unlock()
		if try.over {
			panic("stride: Walk: add called after its task returned")
		}
		try.added = true
		w.push(e)
		w.Engine.Nudge()
	})
}

func (w *walk[T]) End(item T, e *retry.Ending) {
	if e == nil {
		w.Succeeded()
	} else {
		w.Record(-1, item, e)
	}
}
