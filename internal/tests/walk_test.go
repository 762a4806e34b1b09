package tests

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/stride-go/stride"
)

func TestWalkRunsOldestFirst(t *testing.T) {
	var order []string
	wantErr(t, stride.Walk(t.Context(), []string{"a", "b"}, func(_ context.Context, path string, add func(string)) error {
		order = append(order, path)
		if len(path) < 3 {
			add(path + "1")
			add(path + "2")
		}
		return nil
	}, stride.Workers(1)), nil)
	wantEqual(t, "order", strings.Join(order, " "), "a b a1 a2 b1 b2 a11 a12 a21 a22 b11 b12 b21 b22")
}

func TestWalkTakesAnyNumberOfItemsFromAnyGoroutine(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var leaves atomic.Int64
		wantErr(t, stride.Walk(t.Context(), []bool{true}, func(_ context.Context, root bool, add func(bool)) error {
			if !root {
				leaves.Add(1)
				return nil
			}
			var adders sync.WaitGroup
			for range 4 {
				adders.Go(func() {
					for range 2500 {
						add(false)
					}
				})
			}
			adders.Wait()
			return nil
		}, stride.Workers(1)), nil)
		wantEqual(t, "leaves", leaves.Load(), 10_000)
	})
}

func TestWalkStartsAnAddedItemWhileItsParentRuns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		childRan := make(chan struct{})
		wantErr(t, stride.Walk(t.Context(), []int{0}, func(_ context.Context, depth int, add func(int)) error {
			if depth == 1 {
				close(childRan)
				return nil
			}
			add(1)
			<-childRan
			return nil
		}, stride.Workers(2)), nil)
	})
}

func TestWalkRepeatsARefusedTryOnlyIfItAddedNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		tries := map[string]int{}
		err := stride.Walk(t.Context(), []string{"root"}, func(_ context.Context, item string, add func(string)) error {
			tries[item]++
			if item == "child" {
				return nil
			}
			if tries[item] == 3 {
				add("child")
			}
			return stride.Overloaded(errBusy, 0)
		}, stride.Workers(1), stride.KeepGoing())
		wantMatch(t, err, errBusy, stride.ErrOverloaded)
		wantList(t, "indexes", failedIndexes(err), []int{-1})
		wantEqual(t, "tries", fmt.Sprint(tries), "map[child:1 root:3]")
	})
}

func TestAddPanicsOnceItsTaskHasReturned(t *testing.T) {
	var kept func(int)
	wantErr(t, stride.Walk(t.Context(), []int{0}, func(_ context.Context, _ int, add func(int)) error { kept = add; return nil }), nil)
	wantEqual(t, "panic", endingOf(func() { kept(1) }).panicked, "stride: Walk: add called after its task returned")
}
