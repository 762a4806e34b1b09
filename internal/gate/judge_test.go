package gate_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/stride-go/stride/internal/gate"
	"github.com/stride-go/stride/internal/overload"
)

func TestJudgeTellsOutcomesApart(t *testing.T) {
	errTask, errCause := errors.New("task"), errors.New("cause")
	live := t.Context()
	done, cancel := context.WithCancelCause(live)
	cancel(errCause)
	late, stop := context.WithTimeout(live, 0)
	defer stop()
	failed, refused, again := gate.Report{Failed: true}, gate.Report{Overloaded: true}, gate.Report{Overloaded: true, Again: true}
	for name, tt := range map[string]struct {
		ctx           context.Context
		err           error
		refusals      int
		report        gate.Report
		undone, retry bool
	}{
		"success after a cancellation": {ctx: done, report: success},
		"failure after a cancellation": {ctx: done, err: errTask, report: failed},
		"another context's error":      {ctx: live, err: context.Canceled, report: failed},
		"its context's error":          {ctx: done, err: fmt.Errorf("get: %w", context.Canceled), undone: true},
		"its context's cause, marked":  {ctx: done, err: overload.Mark(errCause, time.Second), undone: true},
		"its context's deadline":       {ctx: late, err: late.Err(), report: gate.Report{TimedOut: true}, undone: true},
		"refusal":                      {ctx: live, err: overload.Mark(errTask, 0), refusals: 1, report: again, retry: true},
		"last refusal":                 {ctx: live, err: overload.Mark(errTask, 0), refusals: 2, report: again},
		"refusal with a wait":          {ctx: live, err: overload.Mark(errTask, time.Second), report: gate.Report{Overloaded: true, Pause: time.Second}, retry: true},
		"refusal with too long a wait": {ctx: live, err: overload.Mark(errTask, time.Hour), report: refused},
		"spent refusal":                {ctx: live, err: overload.Spend(overload.Mark(errTask, time.Second)), report: failed},
	} {
		t.Run(name, func(t *testing.T) {
			v := gate.Judge(tt.ctx, tt.err, tt.refusals, 2)
			want(t, "Report", v.Report, tt.report)
			want(t, "Undone", v.Undone, tt.undone)
			want(t, "tried again", v.Retry > tt.report.Pause, tt.retry)
			want(t, "Err matches", errors.Is(v.Err, tt.err), true)
			_, marked := overload.Find(v.Err)
			want(t, "Err is still marked", marked, false)
		})
	}
}
