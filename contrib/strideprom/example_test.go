package strideprom_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"runtime/pprof"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/stride-go/stride"
	"github.com/stride-go/stride/contrib/strideprom"
	"github.com/stride-go/stride/serve"
)

func Example() {
	database := stride.NewLimiter(stride.Fixed(8))
	mail := stride.NewPool(stride.Workers(2))
	server, mux := new(serve.Server), http.NewServeMux()

	registry := prometheus.NewRegistry()
	registry.MustRegister(
		strideprom.NewLimiterCollector("database", database),
		strideprom.NewPoolCollector("mail", mail),
		strideprom.NewServerCollector("api", server),
	)
	mux.Handle("/metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{}))

	page := httptest.NewRecorder()
	mux.ServeHTTP(page, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	for line := range strings.Lines(page.Body.String()) {
		if strings.Contains(line, "_limit{") {
			fmt.Print(line)
		}
	}
	// Output:
	// stride_limiter_limit{name="database"} 8
	// stride_pool_limit{name="mail"} 2
}

// Tasks run with the caller's pprof labels, so a profile can tell jobs apart without any collector.
func Example_profileLabels() {
	ctx, images := context.Background(), []string{"a.png"}
	resize := func(context.Context, string) error {
		var profile strings.Builder
		err := pprof.Lookup("goroutine").WriteTo(&profile, 1)
		for stack := range strings.SplitSeq(profile.String(), "\n\n") {
			if strings.Contains(stack, "pprof.writeGoroutine") { // this goroutine's
				fmt.Println(strings.Contains(stack, `"job":"thumbnails"`))
			}
		}
		return err
	}

	var err error
	pprof.Do(ctx, pprof.Labels("job", "thumbnails"), func(ctx context.Context) {
		err = stride.Each(ctx, images, resize)
	})
	fmt.Println(err)
	// Output:
	// true
	// <nil>
}
