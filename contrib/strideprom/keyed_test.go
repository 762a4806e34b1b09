package strideprom_test

import (
	"context"
	"errors"
	"maps"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stride-go/stride"
	"github.com/stride-go/stride/contrib/strideprom"
)

func TestKeysAreSummedAndTheirTriesOutlastThem(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		hosts := &stride.KeyedLimiter[int]{New: func(int) *stride.Limiter { return stride.NewLimiter(stride.Fixed(2)) }}
		collector := strideprom.NewKeyedLimiterCollector("hosts", hosts)
		expect := func(keys, waitingKeys, running, waiting, succeeded, failed, overloaded float64) {
			t.Helper()
			const prefix = "stride_keyed_limiter_"
			want := map[string]float64{
				prefix + "keys hosts": keys, prefix + "waiting_keys hosts": waitingKeys,
				prefix + "running_tasks hosts": running, prefix + "waiting_tasks hosts": waiting,
				prefix + "tries_total hosts succeeded":  succeeded,
				prefix + "tries_total hosts failed":     failed,
				prefix + "tries_total hosts overloaded": overloaded,
			}
			if got := scrape(t, collector); !maps.Equal(got, want) {
				t.Errorf("got  %v\nwant %v", got, want)
			}
		}
		var wg sync.WaitGroup
		start := func(key, n int, result error) {
			for range n {
				wg.Go(func() {
					_ = hosts.Do(t.Context(), key, func(context.Context) error { time.Sleep(time.Second); return result }, stride.Retries(0))
				})
			}
		}
		broken := errors.New("broken")
		start(0, 5, nil)
		start(1, 2, broken)
		start(2, 1, stride.Overloaded(broken, 0))
		for key := 3; key < 100; key++ {
			start(key, 1, nil)
		}
		synctest.Wait()
		expect(100, 1, 102, 3, 0, 0, 0)
		wg.Wait()
		expect(100, 0, 0, 0, 102, 2, 1)

		time.Sleep(24 * time.Hour) // All are forgotten, and one comes back.
		start(0, 1, nil)
		wg.Wait()
		expect(1, 0, 0, 0, 103, 2, 1)
	})
}
