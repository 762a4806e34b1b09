package child

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"
)

const (
	// longestStep is the most time between two looks at a command's clock.
	longestStep = 100 * time.Millisecond
	// suspended is how late a look must be to show that this process did not run.
	suspended = 100 * time.Millisecond
)

// expire calls fail once the command has had its time, and returns early if ctx ends. It adds
// up short steps, and leaves out those in which nobody may have been reading the command's output.
func expire(ctx context.Context, timeout time.Duration, writing *atomic.Int32, fail context.CancelCauseFunc) {
	for left := timeout; left > 0; {
		step, began := max(min(timeout/10, left, longestStep), time.Millisecond), time.Now()
		select {
		case <-ctx.Done():
			return
		case <-time.After(step):
		}
		if took := time.Since(began); took < step+suspended && writing.Load() == 0 {
			left -= took
		}
	}
	fail(fmt.Errorf("timed out after %v", timeout))
}
