package tests

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stride-go/stride"
)

// failingInReverse fails every one of n items, the last one first.
func failingInReverse(n int) itemFunc {
	return func(_ context.Context, i int) error {
		time.Sleep(time.Duration(n-i) * time.Millisecond)
		return errBroken
	}
}

func TestKeepGoingListsFailuresInIndexOrderAndThenWhatEndedTheCall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const two = "item 0: broken\nitem 1: broken"
		consume := func(ctx context.Context, src stride.Source[int]) string {
			return fmt.Sprint(stride.Consume(ctx, src, failingInReverse(2), stride.Workers(2), stride.KeepGoing()))
		}
		wantEqual(t, "message", consume(t.Context(), thenFail(2, nil)), two)
		wantEqual(t, "message", consume(t.Context(), thenFail(2, errSource)), two+"\nthe source broke")
		wantEqual(t, "message", consume(stopAfter(t, time.Second), thenBlock(2)), two+"\nstopped by the caller")
	})
}

func TestKeepGoingWithoutFailuresReturnsNil(t *testing.T) {
	forEveryCall(t, func(t *testing.T, c joiningCall) {
		wantErr(t, c.run(t.Context(), 5, succeeding, stride.KeepGoing()), nil)
	})
}

func TestCallsThatMayNeverEndKeepAHundredFailures(t *testing.T) {
	forEveryCall(t, func(t *testing.T, c joiningCall) {
		const n = 350
		err := c.run(t.Context(), n, failingInReverse(n), stride.Workers(n), stride.KeepGoing())
		switch c.name {
		case "Each", "Map", "Stream":
			wantList(t, "failures", failedIndexes(err), upTo(n))
			return
		case "UnorderedStream":
			wantEqual(t, "failures", len(stride.Failures(err)), n)
			return
		case "Walk":
			wantEqual(t, "failures", len(stride.Failures(err)), 100)
		default:
			wantList(t, "failures", failedIndexes(err), upTo(100))
		}
		wantEqual(t, "the rest are counted", strings.HasSuffix(err.Error(), "\nand 250 more failed"), true)
	})
}

func TestFailuresSeesThroughWrappersButNotIntoItems(t *testing.T) {
	inner := func(ctx context.Context, _ string) error {
		return stride.Each(ctx, upTo(3), func(context.Context, int) error { return errBroken }, stride.KeepGoing())
	}
	err := stride.Each(t.Context(), []string{"secret"}, inner, stride.KeepGoing())
	failures := stride.Failures(errors.Join(errBusy, fmt.Errorf("job: %w", err)))
	if len(failures) != 1 {
		t.Fatalf("got %d failures, want 1", len(failures))
	}
	wantEqual(t, "Item", failures[0].Item, "secret")
	wantList(t, "inner failures", failedIndexes(failures[0].Err), upTo(3))
	wantEqual(t, "the message shows the item", strings.Contains(err.Error(), "secret"), false)
	wantEqual(t, "failures of other errors", len(stride.Failures(nil))+len(stride.Failures(errBroken)), 0)
}

func TestItemErrorWithoutAnIndexReadsAsItsError(t *testing.T) {
	wantEqual(t, "message", (&stride.ItemError{Index: -1, Err: errBroken}).Error(), "broken")
}

func TestPanicErrorUnwrapsOnlyAnError(t *testing.T) {
	wantErr(t, errors.Unwrap(&stride.PanicError{Value: errBroken}), errBroken)
	wantErr(t, errors.Unwrap(&stride.PanicError{Value: "text"}), nil)
}

type listError []string

func (e listError) Error() string { return strings.Join(e, ", ") }

func TestErrorsNeedNotBeComparable(t *testing.T) {
	forEveryCall(t, func(t *testing.T, c joiningCall) {
		err := c.run(t.Context(), 4, func(context.Context, int) error {
			time.Sleep(time.Second)
			return listError{"a", "b"}
		}, stride.Workers(4))
		wantEqual(t, "message", fmt.Sprint(err), "a, b")
	})
}
