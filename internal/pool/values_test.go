package pool

import (
	"context"
	"testing"
	"time"

	"github.com/stride-go/stride/internal/expect"
)

// If a new Go fails this, tasks that submit themselves under a timeout build a chain of contexts.
func TestOnlyContextsWithoutValuesAreSeenThrough(t *testing.T) {
	parent := context.WithValue(t.Context(), linkKey{}, 1)
	cancelled, cancel := context.WithCancelCause(parent)
	defer cancel(nil)
	timed, stop := context.WithTimeout(parent, time.Hour)
	defer stop()
	expect.Equal(t, "the parent of WithCancelCause", valuelessParent(cancelled), parent)
	expect.Equal(t, "the parent of WithTimeout", valuelessParent(timed), parent)
	expect.Equal(t, "the parent of WithValue", valuelessParent(parent), nil)
}
