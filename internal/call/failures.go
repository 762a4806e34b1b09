package call

import (
	"fmt"
	"slices"
	"strings"
)

// keptFailures bounds the error of a call that may never end.
const keptFailures = 100

// Failures collects the errors of a call that keeps going.
type Failures struct {
	Bounded bool
	kept    []failure
	omitted int
}

type failure struct {
	index int
	err   error
}

// Add files the error of the item with that index.
func (f *Failures) Add(index int, err error) {
	f.kept = append(f.kept, failure{index, err})
	if f.Bounded && len(f.kept) == 2*keptFailures {
		f.tidy()
	}
}

func (f *Failures) tidy() {
	slices.SortStableFunc(f.kept, func(a, b failure) int { return a.index - b.index })
	if f.Bounded && len(f.kept) > keptFailures {
		f.omitted += len(f.kept) - keptFailures
		f.kept = slices.Delete(f.kept, keptFailures, len(f.kept))
	}
}

// Join returns the failures in index order and then last, which may be nil.
func (f *Failures) Join(last error) error {
	if len(f.kept) == 0 {
		return last
	}
	f.tidy()
	return &joinedError{f.kept, f.omitted, last}
}

type joinedError struct {
	items   []failure
	omitted int
	last    error
}

func (e *joinedError) Error() string {
	var lines []string
	for _, item := range e.items {
		lines = append(lines, item.err.Error())
	}
	if e.omitted > 0 {
		lines = append(lines, fmt.Sprintf("and %d more failed", e.omitted))
	}
	if e.last != nil {
		lines = append(lines, fmt.Sprint(e.last))
	}
	return strings.Join(lines, "\n")
}

func (e *joinedError) Unwrap() []error {
	errs := make([]error, 0, len(e.items)+1)
	for _, item := range e.items {
		errs = append(errs, item.err)
	}
	if e.last != nil {
		errs = append(errs, e.last)
	}
	return errs
}
