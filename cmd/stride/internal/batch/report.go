package batch

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"strings"
	"time"

	"github.com/stride-go/stride"
	"github.com/stride-go/stride/cmd/stride/internal/output"
)

// report tells how many items were skipped, and what became of the jobs if the run
// did not end well. interrupt ends with a signal, and cause is what ended the run early.
func (b *batch) report(interrupt context.Context, cause error) error {
	// The first screen may be stuck on a stalled reader. This one gives up only after an interrupt.
	stderr := output.NewPatientScreen(interrupt, os.Stdout, os.Stderr).Stderr
	fmt.Fprint(stderr, b.plan.skipNote(b.readAll))
	cut := b.broken() != nil || cause != nil && b.running.Err() != nil
	if !cut && b.ledger.failed == 0 {
		return cause
	}
	text, remark := "", ""
	switch {
	case interrupt.Err() != nil:
		remark = "; interrupted"
	case errors.Is(cause, output.ErrClosed):
		remark = "; " + output.ErrClosed.Error()
	case cause != nil:
		text = "stride: " + cause.Error() + "\n"
	}
	if !cut && !b.KeepGoing {
		remark = "; --keep-going runs every item despite failures"
	}
	switch neverRan := b.itemsRead - b.ledger.itemsBegun; {
	case neverRan > 0:
		remark = ", " + countItems(neverRan, b.readAll) + " never ran" + remark
	case !b.readAll:
		remark += "; the input was not read to its end"
	}
	fmt.Fprintln(stderr, text+b.ledger.summary()+remark)
	return ErrReported
}

// summary names the jobs that may have left their work half done, and ends with the counts. No job may be running.
func (l *ledger) summary() string {
	text := strings.Join(l.unsaid, "") + fmt.Sprintf("stride: %d failed, %d succeeded", l.failed, l.succeeded)
	if l.unprinted > 0 {
		text += fmt.Sprintf(", %d more ended but could not be printed", l.unprinted)
	}
	return text
}

// allRefused is how long every try must have been refused before the progress line begins with that.
const allRefused = time.Second

// progress words the progress line. explain adds what the governor knows.
func (l *ledger) progress(s stride.Stats, explain func(stride.Stats) stride.Stats, elapsed time.Duration) string {
	l.mu.Lock()
	defer l.mu.Unlock()
	line, left := fmt.Sprintf("%d done", l.succeeded+l.failed), ""
	if total := l.total.Load(); total > 0 {
		line = fmt.Sprintf("%d of %d done", l.itemsDone, total)
		if rest := float64(elapsed) * float64(max(total-l.itemsDone, 0)) / float64(l.itemsDone); rest < math.MaxInt64 {
			left = fmt.Sprintf(", %v left", time.Duration(rest).Round(time.Second))
		}
	}
	if l.failed > 0 {
		line += fmt.Sprintf(" (%d failed)", l.failed)
	}
	if l.refusedSince.IsZero() {
		s = explain(s)
	} else if time.Since(l.refusedSince) >= allRefused {
		return s.Reason + "; " + line // The terminal's width may cut off the end.
	}
	return fmt.Sprintf("%s, %.1f/s%s, limit %d: %s", line, s.Throughput, left, s.Limit, s.Reason)
}
