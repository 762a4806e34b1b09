package strideprom

import (
	"sync"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/stride-go/stride"
)

// NewKeyedLimiterCollector returns a collector of the stride_keyed_limiter_* metrics for l.
// They cover all keys together, so the number of series does not grow with the keys.
// It panics if l is nil.
//
// l forgets idle keys. If it forgets one before the next scrape, that key's latest tries are not counted.
// A Limiter that serves several keys is counted once for each.
func NewKeyedLimiterCollector[K comparable](name string, l *stride.KeyedLimiter[K]) prometheus.Collector {
	need(l != nil, "keyed limiter")
	desc := describer("keyed_limiter", name)
	keys := desc("keys", "Keys that are in use, or were lately.")
	waitingKeys := desc("waiting_keys", "Keys with tasks that wait to run.")
	tasks := describeTasks(desc)
	sums := &keyedSums[K]{limiter: l}
	return prometheus.CollectorFunc(func(ch chan<- prometheus.Metric) {
		sum := sums.read()
		ch <- metric(keys, prometheus.GaugeValue, float64(sum.keys))
		ch <- metric(waitingKeys, prometheus.GaugeValue, float64(sum.waitingKeys))
		tasks.collect(ch, sum.Stats)
	})
}

// A keyedSum has only the counts of tasks and of tries in its Stats.
type keyedSum struct {
	stride.Stats
	keys, waitingKeys int
}

// keyedSums adds up what each key has done since the last scrape. A plain sum over the
// keys would fall when one is forgotten, which Prometheus would take for a restart.
type keyedSums[K comparable] struct {
	limiter *stride.KeyedLimiter[K]

	mu    sync.Mutex // held during a scrape
	last  map[K]stride.Stats
	total keyedSum
}

func (k *keyedSums[K]) read() keyedSum {
	k.mu.Lock()
	defer k.mu.Unlock()
	t, present := &k.total, make(map[K]stride.Stats, len(k.last))
	t.keys, t.waitingKeys, t.Running, t.Waiting = 0, 0, 0, 0
	for key, now := range k.limiter.All() {
		before := k.last[key]
		if now.Succeeded < before.Succeeded || now.Failed < before.Failed || now.Overloaded < before.Overloaded {
			before = stride.Stats{} // The key was forgotten, and has come back.
		}
		t.Succeeded += now.Succeeded - before.Succeeded
		t.Failed += now.Failed - before.Failed
		t.Overloaded += now.Overloaded - before.Overloaded
		t.Running += now.Running
		t.Waiting += now.Waiting
		t.keys++
		if now.Waiting > 0 {
			t.waitingKeys++
		}
		present[key] = now
	}
	k.last = present
	return *t
}
