package batch

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stride-go/stride"
)

func TestThePacerSavesNothingUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := pacer{gap: time.Second}
		for range 2 {
			began := time.Now()
			for range 4 {
				_ = p.Wait(t.Context())
			}
			if took := time.Since(began); took != 3*time.Second {
				t.Errorf("four starts took %v", took)
			}
			time.Sleep(time.Hour)
		}
	})
}

func TestProgressGivesTheTimeLeftAndTheRightReason(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := ledger{succeeded: 24, failed: 1, itemsDone: 25}
		l.total.Store(100)
		expect := func(want string) {
			t.Helper()
			governor := func(s stride.Stats) stride.Stats {
				s.Reason = "cores"
				return s
			}
			if got := l.progress(stride.Stats{Throughput: 2.5, Limit: 4, Reason: "refusals"}, governor, 10*time.Second); got != want {
				t.Errorf("got %q, want %q", got, want)
			}
		}
		const usual = "25 of 100 done (1 failed), 2.5/s, 30s left, limit 4: cores"
		l.tried(&job{refused: true})
		expect("25 of 100 done (1 failed), 2.5/s, 30s left, limit 4: refusals")
		time.Sleep(allRefused)
		expect("refusals; 25 of 100 done (1 failed)")
		l.tried(&job{})
		expect(usual)
	})
}
