package gate_test

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stride-go/stride/internal/expect"
	"github.com/stride-go/stride/internal/gate"
	"github.com/stride-go/stride/internal/retry"
)

func TestMeterCountsItsOwnPlacesAndTimesOnlySuccesses(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := fixed(1)
		var own gate.Meter
		try := func(m *gate.Meter, r gate.Report) {
			holder := enterAs(t.Context(), g, &gate.User{Meter: m})
			time.Sleep(100 * time.Millisecond)
			holder.Release(r)
		}
		try(&own, gate.Report{Succeeded: 10})
		try(&own, gate.Failure)
		try(&own, gate.Report{})
		try(nil, gate.Report{Last: retry.Refused})
		try(nil, gate.Report{Succeeded: 40})

		reason := g.Stats(nil).Reason
		expect.Equal(t, "own", g.Stats(&own), gate.Stats{Limit: 1, Succeeded: 10, Failed: 1, Throughput: 20, Latency: 10 * time.Millisecond, Reason: reason})
		expect.Equal(t, "all", g.Stats(nil), gate.Stats{Limit: 1, Succeeded: 50, Failed: 1, Overloaded: 1, Throughput: 100, Latency: 4 * time.Millisecond, Reason: reason})
	})
}
