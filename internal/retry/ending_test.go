package retry_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stride-go/stride/internal/catch"
	"github.com/stride-go/stride/internal/retry"
)

const ms = time.Millisecond

func TestReadTellsOutcomesApart(t *testing.T) {
	errTask, errCause := errors.New("task"), errors.New("cause")
	live := t.Context()
	done, cancel := context.WithCancelCause(live)
	cancel(errCause)
	late, stop := context.WithTimeout(live, 0)
	defer stop()
	policy := retry.Policy{If: func(err error) bool { return err != errTask }}
	for name, tt := range map[string]struct {
		ctx  context.Context
		err  error
		want retry.Outcome
	}{
		"success after a cancellation":  {done, nil, retry.Succeeded},
		"failure after a cancellation":  {done, errBusy, retry.Failed},
		"nil pointer":                   {done, (*fs.PathError)(nil), retry.Failed},
		"its context's error":           {done, fmt.Errorf("get: %w", context.Canceled), retry.Undone},
		"its context's cause, marked":   {done, retry.Mark(errCause, time.Second), retry.Undone},
		"its context's deadline":        {late, late.Err(), retry.Expired},
		"refusal":                       {live, retry.Mark(errTask, 0), retry.Refused},
		"an error that If rejects":      {live, errTask, retry.Failed},
		"an error that If accepts":      {live, context.DeadlineExceeded, retry.Transient},
		"a nested call's spent refusal": {live, fmt.Errorf("job: %w", retry.Spend(retry.Mark(errBusy, 0))), retry.Failed},
		"a nested call's panic":         {live, &catch.PanicError{Value: errBusy}, retry.Failed},
		"an account's own refusal":      {live, retry.Own(retry.Mark(errTask, 0)), retry.Refused},
		"a last try":                    {live, retry.Last(errBusy), retry.Failed},
	} {
		e := policy.Read(tt.ctx, tt.err)
		if _, marked := retry.Find(e.Err); e.Outcome != tt.want || marked || !e.Last && !e.Own && !catch.Is(e.Err, tt.err) {
			t.Errorf("%s: got %#v, want the outcome %d", name, e, tt.want)
		}
	}
}

func TestBackoffIsJitteredDoublesAndLevelsOff(t *testing.T) {
	for tries, mean := range map[int]time.Duration{1: 10 * ms, 2: 20 * ms, 8: 1280 * ms, 64: 10 * time.Second, 1 << 30: 10 * time.Second} {
		lo, hi := retry.Never, time.Duration(0)
		for range 1000 {
			d := retry.Backoff(tries)
			lo, hi = min(lo, d), max(hi, d)
		}
		if lo < mean/2 || hi >= mean*3/2 || hi-lo < mean/3 || hi > 10*time.Second {
			t.Errorf("after %d tries: pauses from %v to %v", tries, lo, hi)
		}
	}
}

func TestSleepEndsWithItsTimeOrTheCause(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeoutCause(t.Context(), 3*time.Second, errBusy)
		defer cancel()
		began := time.Now()
		if err := retry.Sleep(ctx, 2*time.Second); err != nil || time.Since(began) != 2*time.Second {
			t.Errorf("got %v after %v, want nil after 2s", err, time.Since(began))
		}
		if err := retry.Sleep(ctx, 2*time.Second); err != errBusy || time.Since(began) != 3*time.Second {
			t.Errorf("got %v after %v, want the cause after 3s", err, time.Since(began))
		}
	})
}
