package httplimit

import (
	"fmt"
	"net/http"
	"net/url"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stride-go/stride"
	"github.com/stride-go/stride/internal/expect"
	"github.com/stride-go/stride/internal/keyed"
)

func TestOriginsAreSpelledOneWay(t *testing.T) {
	for raw, want := range map[string]string{
		"http://Site.TEST/a?b":      "http://site.test:80",
		"HTTPS://me:pw@site.test":   "https://site.test:443",
		"https://site.test:/":       "https://site.test:443",
		"http://[::1]:8080/":        "http://[::1]:8080",
		"http://[2001:DB8::1]/path": "http://[2001:db8::1]:80",
	} {
		expect.Equal(t, raw, originOf(must(url.Parse(raw))), want)
	}
}

// meeting returns a Transport, and how often it has met each origin anew.
func meeting() (*Transport, map[string]int) {
	met := map[string]int{}
	return &Transport{
		Base:       answers(func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Content-Length", "1") }),
		NewLimiter: func(origin string) *stride.Limiter { met[origin]++; return nil },
	}, met
}

func TestOnlyIdleOriginsAreForgotten(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		via, met := meeting()
		get(t, via, "http://open.test") // Its body is not read.
		get(t, via, "http://idle.test").text()
		for range 3 {
			get(t, via, "http://used.test").text()
			time.Sleep(keyed.ForgetAfter - time.Second)
		}
		get(t, via, "http://idle.test").text()
		get(t, via, "http://open.test").text()
		expect.Equal(t, "met", fmt.Sprint(met), "map[http://idle.test:80:2 http://open.test:80:1 http://used.test:80:1]")
	})
}
