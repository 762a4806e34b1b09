package wake_test

import (
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stride-go/stride/internal/wake"
)

func TestSignalLosesNoWakeUp(t *testing.T) {
	synctest.Test(t, func(*testing.T) { // A lost one is a deadlock of the bubble.
		var turn atomic.Int64
		var signals [2]wake.Signal
		signals[0].Init()
		signals[1].Init()
		var players sync.WaitGroup
		for me := range int64(2) {
			players.Go(func() {
				for range 5000 {
					signals[me].Await(func() bool { return turn.Load()%2 == me }, nil, nil)
					turn.Add(1)
					signals[1-me].Wake()
				}
			})
		}
		players.Wait()
	})
}

func TestAwaitEndsWithEitherChannelAndNotWithAnIdleWake(t *testing.T) {
	for which := range 2 {
		synctest.Test(t, func(t *testing.T) {
			var s wake.Signal
			s.Init()
			ends, start := [2]chan struct{}{make(chan struct{}), make(chan struct{})}, time.Now()
			time.AfterFunc(time.Second, s.Wake)
			time.AfterFunc(time.Minute, func() { close(ends[which]) })
			if met := s.Await(func() bool { return false }, ends[0], ends[1]); met || time.Since(start) != time.Minute {
				t.Errorf("got %v after %v, want false after a minute", met, time.Since(start))
			}
			if !s.Await(func() bool { return true }, ends[0], ends[1]) {
				t.Error("a closed channel outranked a condition that holds")
			}
		})
	}
}

func TestLatchOpensAtZero(t *testing.T) {
	var l wake.Latch
	l.Init()
	l.Add(2)
	for left := 2; left >= 0; left-- {
		l.Done()
		open := false
		select {
		case <-l.Zero():
			open = true
		default:
		}
		if open != (left == 0) {
			t.Errorf("with %d left, open is %v", left, open)
		}
	}
}

func TestSerialMakesOneCallAtATimeEvenAfterAGoexit(t *testing.T) {
	if wake.Serial[int](nil) != nil {
		t.Error("a nil function became another")
	}
	synctest.Test(t, func(t *testing.T) {
		call, start := wake.Serial(func(d time.Duration) { time.Sleep(d); runtime.Goexit() }), time.Now()
		var callers sync.WaitGroup
		for range 3 {
			callers.Go(func() { call(time.Second) })
		}
		callers.Wait()
		if time.Since(start) != 3*time.Second {
			t.Errorf("three calls of a second took %v", time.Since(start))
		}
	})
}
