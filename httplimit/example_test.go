package httplimit_test

import (
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"sync/atomic"

	"github.com/stride-go/stride"
	"github.com/stride-go/stride/httplimit"
)

func status(client *http.Client, url string) string {
	resp, err := client.Get(url)
	if err != nil {
		log.Fatal(err)
	}
	defer resp.Body.Close()
	return resp.Status
}

func ExampleHandler() {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /hello", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "hello") })
	limited := &httplimit.Handler{Next: mux}

	server := httptest.NewServer(limited)
	defer server.Close()
	fmt.Println(status(server.Client(), server.URL+"/hello"))
	// Output: 200 OK
}

// Routes with different bottlenecks get a Handler each. The health check gets none, so it is never refused.
func ExampleHandler_routes() {
	answer := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	search, report, health := answer, answer, answer

	mux := http.NewServeMux()
	mux.Handle("/search", &httplimit.Handler{Next: search})
	mux.Handle("/report", &httplimit.Handler{Next: report, Limiter: stride.NewLimiter(stride.Bounds{Max: 8})})
	mux.Handle("/healthz", health)

	server := httptest.NewServer(mux)
	defer server.Close()
	fmt.Println(status(server.Client(), server.URL+"/report"))
	// Output: 200 OK
}

// With the limit fixed at 1, a second request waits for MaxWait and is then refused.
func ExampleHandler_refusal() {
	entered, finish := make(chan struct{}), make(chan struct{})
	slow := http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		close(entered)
		<-finish
	})
	server := httptest.NewServer(&httplimit.Handler{Next: slow, Limiter: stride.NewLimiter(stride.Fixed(1))})
	defer server.Close()

	first := make(chan string)
	go func() { first <- status(server.Client(), server.URL) }()
	<-entered
	fmt.Println("second:", status(server.Client(), server.URL))
	close(finish)
	fmt.Println("first:", <-first)
	// Output:
	// second: 503 Service Unavailable
	// first: 200 OK
}

// The server answers 429 twice. The caller sees only the final 200.
func ExampleTransport() {
	var tries atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if tries.Add(1) < 3 {
			w.WriteHeader(http.StatusTooManyRequests)
		}
	}))
	defer server.Close()

	client := &http.Client{Transport: new(httplimit.Transport)}
	fmt.Println(status(client, server.URL), "after", tries.Load(), "tries")
	// Output: 200 OK after 3 tries
}

// NewLimiter lets you cap the requests to one server, and read that limiter's Stats.
func ExampleTransport_bounds() {
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()

	polite := stride.NewLimiter(stride.Bounds{Max: 4})
	transport := &httplimit.Transport{NewLimiter: func(origin string) *stride.Limiter {
		if origin == server.URL {
			return polite
		}
		return nil // Other servers get the default.
	}}
	client := &http.Client{Transport: transport}
	fmt.Println(status(client, server.URL))
	fmt.Println(polite.Stats().Succeeded, "answered")
	// Output:
	// 404 Not Found
	// 1 answered
}
