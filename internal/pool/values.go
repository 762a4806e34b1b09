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

// parentFields has the types of context.WithCancel and context.WithDeadline, and where they keep their parent.
//
// Package context has no documented way to ask for a parent. So this looks for a known one, and leaves out a type in
// which it is not found. That loses no value: it only lets the chain grow, which a test notices.
var parentFields = func() map[reflect.Type][]int {
	parent := context.WithValue(background, taskKey{}, true)
	cancelled, cancel := context.WithCancel(parent)
	defer cancel()
	timed, stop := context.WithTimeout(parent, 0)
	defer stop()
	fields := map[reflect.Type][]int{}
	for _, child := range []context.Context{cancelled, timed} {
		v := reflect.ValueOf(child)
		if v.Kind() != reflect.Pointer || v.Elem().Kind() != reflect.Struct {
			continue
		}
		for _, f := range reflect.VisibleFields(v.Elem().Type()) {
			if field, err := v.Elem().FieldByIndexErr(f.Index); err == nil && field.CanInterface() && field.Interface() == any(parent) {
				fields[v.Type()] = f.Index
			}
		}
	}
	return fields
}()

// valuelessParent returns the parent of a context that only adds a cancellation, and otherwise nil.
func valuelessParent(ctx context.Context) context.Context {
	index, ok := parentFields[reflect.TypeOf(ctx)]
	if !ok {
		return nil
	}
	parent, _ := reflect.ValueOf(ctx).Elem().FieldByIndex(index).Interface().(context.Context)
	return parent
}
