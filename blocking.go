package stride

import (
	"context"

	"github.com/stride-go/stride/internal/gate"
)

// Blocking calls wait, and meanwhile the task that ctx belongs to does not count
// against its limit. Use it where a task waits for another task, which might
// otherwise never get its turn:
//
//	err := stride.Blocking(ctx, func() { <-built })
//
// Before it returns, Blocking waits until the limit allows the task again, ahead of
// all new items. If ctx is done first, it returns context.Cause(ctx), and the task
// should return too. Blocking does not interrupt wait.
//
// The attempt's time then says nothing about the load, and stride ignores it. If calls
// are nested, Blocking concerns the innermost task, and those around it that use the same
// [Limiter]. Outside a task, or after it has ended, Blocking only calls wait and returns nil.
//
// A blocking task keeps its goroutine, and still counts against [Budget], and against
// [Buffer] except for the default one of [Consume].
func Blocking(ctx context.Context, wait func()) error {
	need("Blocking", "wait", wait != nil)
	if task, ok := ctx.Value(gate.TaskKey{}).(gate.Task); ok {
		return task.Block(ctx, wait)
	}
	wait()
	return nil
}
