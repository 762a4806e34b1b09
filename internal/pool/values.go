package pool

import (
	"context"
	"reflect"
	"runtime/pprof"
)

// valuesOf returns a context with the values of ctx, or nil if it surely has none.
// Tasks that submit tasks must build no chain that grows with each generation.
func valuesOf(ctx context.Context) context.Context {
	for inner := ctx; inner != nil; inner = valuelessParent(inner) {
		switch c := inner.(type) {
		case *bareContext:
			return nil
		case *taskContext:
			return c.values
		}
		if inner == background || inner == context.TODO() {
			return nil
		}
		if inner == ctx && ctx.Value(taskKey{}) == nil {
			return ctx
		}
	}
	// The task has added values, so the chain must grow. At least the search for labels stays short.
	return pprof.WithLabels(ctx, pprof.Labels())
}

// valueless has the types of context.WithCancel and context.WithDeadline.
var valueless = func() [2]reflect.Type {
	cancelled, cancel := context.WithCancel(background)
	defer cancel()
	timed, stop := context.WithTimeout(background, 0)
	defer stop()
	return [2]reflect.Type{reflect.TypeOf(cancelled), reflect.TypeOf(timed)}
}()

// valuelessParent returns the parent of a context that only adds a cancellation, and otherwise nil.
// Package context has no way to ask for it, but embeds it as an exported field.
func valuelessParent(ctx context.Context) context.Context {
	if t := reflect.TypeOf(ctx); t != valueless[0] && t != valueless[1] {
		return nil
	}
	field := reflect.ValueOf(ctx).Elem().FieldByName("Context")
	if !field.IsValid() {
		return nil
	}
	parent, _ := field.Interface().(context.Context)
	return parent
}
