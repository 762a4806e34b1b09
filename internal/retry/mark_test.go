package retry_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/stride-go/stride/internal/catch"
	"github.com/stride-go/stride/internal/retry"
)

var errBusy = errors.New("busy")

func TestFindSeesOnlyMarksThatAreNotSpent(t *testing.T) {
	second, minute := retry.Mark(errBusy, time.Second), retry.Mark(errBusy, time.Minute)
	for name, tt := range map[string]struct {
		err   error
		after time.Duration
		found bool
	}{
		"nil":                  {},
		"unmarked":             {err: fmt.Errorf("get: %w", errBusy)},
		"wrapped":              {fmt.Errorf("get: %w", second), time.Second, true},
		"negative wait":        {retry.Mark(errBusy, -time.Hour), 0, true},
		"the sentinel":         {fmt.Errorf("get: %w", retry.ErrOverloaded), 0, true},
		"the longest of many":  {errors.Join(second, minute, errBusy), time.Minute, true},
		"spent":                {err: fmt.Errorf("job: %w", retry.Spend(errors.Join(second, minute)))},
		"beside a spent one":   {errors.Join(retry.Spend(minute), second), time.Second, true},
		"marked again":         {retry.Mark(retry.Spend(minute), time.Second), time.Second, true},
		"the value of a panic": {err: &catch.PanicError{Value: second}},
	} {
		if after, found := retry.Find(tt.err); after != tt.after || found != tt.found {
			t.Errorf("%s: got %v, %v, want %v, %v", name, after, found, tt.after, tt.found)
		}
	}
}

func TestMarkedAndSpentErrorsMatchAndReadAsBefore(t *testing.T) {
	marked := retry.Mark(errBusy, 0)
	for _, err := range []error{marked, retry.Spend(marked)} {
		if !errors.Is(err, errBusy) || !errors.Is(err, retry.ErrOverloaded) || errors.Is(err, context.Canceled) || err.Error() != "busy" {
			t.Errorf("%#v does not stand for a refusal with errBusy", err)
		}
	}
}
