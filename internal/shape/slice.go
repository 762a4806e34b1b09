// Package shape has the joining calls, one in each file. A shape says where its
// tasks come from and where their results go, and package engine does the rest.
package shape

import (
	"context"

	"github.com/stride-go/stride/internal/call"
	"github.com/stride-go/stride/internal/engine"
	"github.com/stride-go/stride/internal/recall"
	"github.com/stride-go/stride/internal/retry"
	"github.com/stride-go/stride/internal/spans"
)

// Each is stride.Each.
func Each[T any](ctx context.Context, cfg *engine.Config, items []T, fn func(context.Context, T) error) error {
	return (&slice[T, struct{}]{items: items, each: fn}).complete(ctx, cfg, recall.For(fn))
}

// Map is stride.Map.
func Map[T, R any](ctx context.Context, cfg *engine.Config, items []T, fn func(context.Context, T) (R, error)) ([]R, error) {
	s := &slice[T, R]{items: items, fn: fn, results: make([]R, len(items))}
	return s.results, s.complete(ctx, cfg, recall.For(fn))
}

// The tasks of a slice are its indexes. It has each, or fn and results.
type slice[T, R any] struct {
	call.Call[int]
	items   []T
	each    func(context.Context, T) error
	fn      func(context.Context, T) (R, error)
	results []R
	indexes spans.Range
}

func (s *slice[T, R]) complete(ctx context.Context, cfg *engine.Config, site *recall.Site) error {
	engine.Reusing(&s.Engine, site)
	s.Begin(ctx, cfg, s, len(s.items))
	if describe := call.Describer[T](cfg); describe != nil {
		s.sort(describe)
	} else {
		s.indexes.N = len(s.items)
	}
	err := s.Complete()
	engine.Recycle(&s.Engine)
	return err
}

// sort puts the items in a Front. None starts before all are there.
func (s *slice[T, R]) sort(describe func(T) engine.Traits) {
	front, pushed := s.Engine.OpenFront(true), 0
	s.Escape.Apart(func() {
		for ; pushed < len(s.items) && s.Engine.Stop.Err() == nil; pushed++ {
			e := engine.Entry[int]{Item: pushed, Traits: describe(s.items[pushed])}
			if s.Engine.LargestFirst {
				e.Priority = e.Size
			}
			front.Push(e)
		}
	})
	for ; pushed < len(s.items); pushed++ {
		s.End(pushed, &retry.Ending{Outcome: retry.Undone})
	}
}

func (s *slice[T, R]) Take(r *engine.Runner) (engine.Task[int], bool) {
	own, _ := r.Local.(*spans.Span)
	i, ok := own.Take()
	if !ok {
		i, r.Local, ok = s.indexes.Claim(own, r.Burst)
	}
	return engine.Task[int]{Item: i}, ok
}

func (s *slice[T, R]) Ready() bool  { return s.Waiting() > 0 }
func (s *slice[T, R]) Waiting() int { return s.indexes.Left() }

func (s *slice[T, R]) Run(ctx context.Context, i int) (err error) {
	if s.each != nil {
		return s.each(ctx, s.items[i])
	}
	s.results[i], err = s.fn(ctx, s.items[i])
	return err
}

// RunBurst runs the rest of r's own span.
func (s *slice[T, R]) RunBurst(r *engine.Runner, item *int) (err error) {
	own, _ := r.Local.(*spans.Span)
	ctx := r.Context()
	for e := &s.Engine; r.More() && e.Stop.Err() == nil; s.Succeeded() {
		i, ok := own.Take()
		if !ok {
			break
		}
		e.Relay()
		*item = i
		r.Begin(ctx)
		if s.each != nil {
			err = s.each(ctx, s.items[i])
		} else {
			s.results[i], err = s.fn(ctx, s.items[i])
		}
		if err != nil {
			return err
		}
		r.Succeeded(false)
	}
	return nil
}

func (s *slice[T, R]) End(i int, e *retry.Ending) {
	if e == nil {
		s.Succeeded()
	} else {
		s.Record(i, s.items[i], e)
	}
}

// A generic function is compiled in the package that uses it. There it can inline a function of an internal
// package only if each package in between has. Without these instances, quick tasks take a sixth longer.
var _, _ = Map[int, int], Stream[int, int]
