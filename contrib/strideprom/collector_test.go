package strideprom_test

import (
	"context"
	"errors"
	"io"
	"maps"
	"net"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/testutil"

	"github.com/stride-go/stride"
	"github.com/stride-go/stride/contrib/strideprom"
	"github.com/stride-go/stride/internal/doctest"
	"github.com/stride-go/stride/serve"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// scrape returns each series, named by its metric and its labels' values.
func scrape(t *testing.T, collectors ...prometheus.Collector) map[string]float64 {
	t.Helper()
	registry := prometheus.NewPedanticRegistry()
	registry.MustRegister(collectors...)
	families, err := registry.Gather()
	check(t, err)
	series := map[string]float64{}
	for _, family := range families {
		for _, m := range family.GetMetric() {
			key := family.GetName()
			for _, label := range m.GetLabel() {
				key += " " + label.GetValue()
			}
			series[key] = m.GetGauge().GetValue() + m.GetCounter().GetValue()
		}
	}
	return series
}

func TestLimiterAndPoolFigures(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		limiter := stride.NewLimiter(stride.Fixed(4))
		pool := stride.NewPool(stride.WithLimiter(limiter), stride.Retries(0), stride.OnError(func(*stride.ItemError) {}))
		submit := func(n int, takes time.Duration, result error) {
			for range n {
				check(t, pool.Submit(t.Context(), func(context.Context) error { time.Sleep(takes); return result }))
			}
		}
		broken := errors.New("broken")
		submit(30, 250*time.Millisecond, nil)
		submit(2, 250*time.Millisecond, broken)
		submit(1, 250*time.Millisecond, stride.Overloaded(broken, 0))
		submit(4+5, time.Hour, nil)
		time.Sleep(3 * time.Second)
		synctest.Wait()

		got := scrape(t, strideprom.NewLimiterCollector("db", limiter), strideprom.NewPoolCollector("mail", pool))
		want := map[string]float64{}
		for kind, name := range map[string]string{"limiter": "db", "pool": "mail"} {
			for series, value := range map[string]float64{
				"limit @": 4, "running_tasks @": 4, "waiting_tasks @": 5, "latency_seconds @": 0.25,
				"tries_total @ succeeded": 30, "tries_total @ failed": 2, "tries_total @ overloaded": 1,
			} {
				want["stride_"+kind+"_"+strings.Replace(series, "@", name, 1)] = value
			}
		}
		if !maps.Equal(got, want) {
			t.Errorf("got  %v\nwant %v", got, want)
		}
		check(t, pool.Shutdown(t.Context()))
	})
}

func TestServerFigures(t *testing.T) {
	server := &serve.Server{
		Handler: func(_ context.Context, conn net.Conn) error {
			_, err := io.ReadFull(conn, make([]byte, 1))
			return err
		},
		OnError: func(error) {},
	}
	ln, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	served := make(chan error)
	go func() { served <- server.Serve(ln) }()
	defer func() {
		check(t, server.Shutdown(t.Context()))
		if err := <-served; !errors.Is(err, serve.ErrClosed) {
			t.Errorf("Serve returned %v", err)
		}
	}()
	for i := range 3 {
		conn, err := net.Dial("tcp", ln.Addr().String())
		check(t, err)
		defer conn.Close()
		if i == 0 {
			check(t, conn.Close())
		}
	}
	want := map[string]float64{
		"stride_server_open_connections api":           2,
		"stride_server_accepted_connections_total api": 3,
		"stride_server_failed_connections_total api":   1,
	}
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(time.Millisecond) {
		got := scrape(t, strideprom.NewServerCollector("api", server))
		if maps.Equal(got, want) {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("got %v, want %v", got, want)
		}
	}
}

func everyKind(name string) []prometheus.Collector {
	return []prometheus.Collector{
		strideprom.NewLimiterCollector(name, new(stride.Limiter)),
		strideprom.NewKeyedLimiterCollector(name, new(stride.KeyedLimiter[string])),
		strideprom.NewPoolCollector(name, stride.NewPool()),
		strideprom.NewServerCollector(name, new(serve.Server)),
	}
}

func TestMetricsPassTheLinter(t *testing.T) {
	for _, c := range everyKind("a") {
		if problems, err := testutil.CollectAndLint(c); err != nil || len(problems) > 0 {
			t.Errorf("problems %v, error %v", problems, err)
		}
	}
}

func TestNamesTellCollectorsApart(t *testing.T) {
	registry := prometheus.NewPedanticRegistry()
	for _, c := range []struct {
		name     string
		accepted bool
	}{{"a", true}, {"a \"b\"\n", true}, {"a", false}, {"not UTF-8 \xff", false}} {
		for _, collector := range everyKind(c.name) {
			if err := registry.Register(collector); (err == nil) != c.accepted {
				t.Errorf("registering %q: %v", c.name, err)
			}
		}
	}
}

func TestNilIsNamed(t *testing.T) {
	for what, call := range map[string]func(){
		"limiter":       func() { strideprom.NewLimiterCollector("a", nil) },
		"keyed limiter": func() { strideprom.NewKeyedLimiterCollector[int]("a", nil) },
		"pool":          func() { strideprom.NewPoolCollector("a", nil) },
		"server":        func() { strideprom.NewServerCollector("a", nil) },
	} {
		func() {
			defer func() {
				if v := recover(); v != "strideprom: nil "+what {
					t.Errorf("%s: recovered %v", what, v)
				}
			}()
			call()
		}()
	}
}

func TestTheManualHasEveryMetricAndTheSamplesAsTested(t *testing.T) {
	const page = "../../docs/monitoring.md"
	check(t, doctest.Check(page, "example_test.go", "../../examples/expvar/main.go"))
	text, err := os.ReadFile(page)
	check(t, err)
	for series := range scrape(t, everyKind("a")...) {
		if name := strings.Fields(series)[0]; !strings.Contains(string(text), "`"+name+"`") {
			t.Errorf("%s lacks %s", page, name)
		}
	}
}
