// Package strideprom exports the statistics of stride's limiters, pools and servers
// as Prometheus metrics.
//
//	prometheus.MustRegister(strideprom.NewLimiterCollector("database", limiter))
//
// This adds metrics such as stride_limiter_limit{name="database"}. A registry can hold
// any number of collectors, as long as no two of the same kind have the same name.
// A collector calls Stats at each scrape, and costs nothing between scrapes.
package strideprom

import (
	"github.com/prometheus/client_golang/prometheus"

	"github.com/stride-go/stride"
	"github.com/stride-go/stride/serve"
)

// NewLimiterCollector returns a collector of the stride_limiter_* metrics for l. It panics if l is nil.
func NewLimiterCollector(name string, l *stride.Limiter) prometheus.Collector {
	need(l != nil, "limiter")
	return taskCollector("limiter", name, l.Stats)
}

// NewPoolCollector returns a collector of the stride_pool_* metrics for p. It panics if p is nil.
func NewPoolCollector(name string, p *stride.Pool) prometheus.Collector {
	need(p != nil, "pool")
	return taskCollector("pool", name, p.Stats)
}

// NewServerCollector returns a collector of the stride_server_* metrics for s. It panics if s is nil.
func NewServerCollector(name string, s *serve.Server) prometheus.Collector {
	need(s != nil, "server")
	desc := describer("server", name)
	open := desc("open_connections", "Connections being served.")
	accepted := desc("accepted_connections_total", "Connections taken on.")
	failed := desc("failed_connections_total", "Connections whose handler failed or panicked.")
	return prometheus.CollectorFunc(func(ch chan<- prometheus.Metric) {
		stats := s.Stats()
		ch <- metric(open, prometheus.GaugeValue, float64(stats.Open))
		ch <- metric(accepted, prometheus.CounterValue, float64(stats.Accepted))
		ch <- metric(failed, prometheus.CounterValue, float64(stats.Failed))
	})
}

// taskCollector leaves out Throughput, which is a rate of the tries, and Reason,
// which is free text and would make a new series at each change.
func taskCollector(kind, name string, read func() stride.Stats) prometheus.Collector {
	desc := describer(kind, name)
	limit := desc("limit", "Most tasks that may now run at once.")
	latency := desc("latency_seconds", "Mean running time of recent tries.")
	tasks := describeTasks(desc)
	return prometheus.CollectorFunc(func(ch chan<- prometheus.Metric) {
		stats := read()
		ch <- metric(limit, prometheus.GaugeValue, float64(stats.Limit))
		ch <- metric(latency, prometheus.GaugeValue, stats.Latency.Seconds())
		tasks.collect(ch, stats)
	})
}

// taskMetrics are those that can be summed over several limiters.
type taskMetrics struct{ running, waiting, tries *prometheus.Desc }

func describeTasks(desc describe) taskMetrics {
	return taskMetrics{
		running: desc("running_tasks", "Tasks that are running."),
		waiting: desc("waiting_tasks", "Tasks that wait to run."),
		tries:   desc("tries_total", "Finished tries by outcome, without the cancelled ones.", "outcome"),
	}
}

func (m taskMetrics) collect(ch chan<- prometheus.Metric, stats stride.Stats) {
	ch <- metric(m.running, prometheus.GaugeValue, float64(stats.Running))
	ch <- metric(m.waiting, prometheus.GaugeValue, float64(stats.Waiting))
	ch <- metric(m.tries, prometheus.CounterValue, float64(stats.Succeeded), "succeeded")
	ch <- metric(m.tries, prometheus.CounterValue, float64(stats.Failed), "failed")
	ch <- metric(m.tries, prometheus.CounterValue, float64(stats.Overloaded), "overloaded")
}

type describe func(suffix, help string, labels ...string) *prometheus.Desc

func describer(kind, name string) describe {
	return func(suffix, help string, labels ...string) *prometheus.Desc {
		return prometheus.NewDesc(prometheus.BuildFQName("stride", kind, suffix), help, labels, prometheus.Labels{"name": name})
	}
}

// metric leaves a bad name for the registry to report. A panic here would be on
// the registry's goroutine, where nobody can recover it.
func metric(desc *prometheus.Desc, kind prometheus.ValueType, value float64, labels ...string) prometheus.Metric {
	m, err := prometheus.NewConstMetric(desc, kind, value, labels...)
	if err != nil {
		return prometheus.NewInvalidMetric(desc, err)
	}
	return m
}

func need(present bool, what string) {
	if !present {
		panic("strideprom: nil " + what)
	}
}
