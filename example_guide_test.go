package stride_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stride-go/stride"
	"github.com/stride-go/stride/httplimit"
	"github.com/stride-go/stride/internal/doctest"
)

func TestGuideSamplesAreTheseExamples(t *testing.T) {
	if err := doctest.Check("docs/guide.md", "example_guide_test.go"); err != nil {
		t.Error(err)
	}
}

// newSite serves the guide's pages. /flaky and /busy each fail the first request.
func newSite() *httptest.Server {
	var flakyAsked, busyAsked atomic.Bool
	return httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch name := r.URL.Path[1:]; {
		case name == "missing":
			w.WriteHeader(http.StatusNotFound)
		case name == "flaky" && !flakyAsked.Swap(true):
			w.Header().Set("Content-Length", "100") // and no body follows
		case name == "busy" && !busyAsked.Swap(true):
			w.WriteHeader(http.StatusTooManyRequests)
		default:
			fmt.Fprint(w, name)
		}
	}))
}

func fetch(ctx context.Context, url string) ([]byte, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return nil, errors.New(resp.Status)
	}
	return io.ReadAll(resp.Body)
}

// fetchPolitely is fetch with the lines that the guide adds to it.
func fetchPolitely(ctx context.Context, url string) ([]byte, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	if retryAfter, refused := httplimit.Refused(resp); refused {
		return nil, stride.Overloaded(errors.New(resp.Status), retryAfter)
	}
	if resp.StatusCode != http.StatusOK {
		return nil, errors.New(resp.Status)
	}
	return io.ReadAll(resp.Body)
}

func Example_fetchPages() {
	site := newSite()
	defer site.Close()
	ctx := context.Background()

	urls := []string{site.URL + "/one", site.URL + "/two", site.URL + "/three"}
	pages, err := stride.Map(ctx, urls, fetch)
	fmt.Printf("%q %v\n", pages, err)
	// Output: ["one" "two" "three"] <nil>
}

func Example_stopAtTheFirstError() {
	site := newSite()
	defer site.Close()
	ctx := context.Background()

	urls := []string{site.URL + "/one", site.URL + "/missing", site.URL + "/three"}
	_, err := stride.Map(ctx, urls, fetch)
	fmt.Println(err)
	// Output: 404 Not Found
}

func Example_keepGoing() {
	site := newSite()
	defer site.Close()
	ctx := context.Background()
	urls := []string{site.URL + "/one", site.URL + "/missing", site.URL + "/three"}

	pages, err := stride.Map(ctx, urls, fetch, stride.KeepGoing())
	fmt.Printf("%q\n", pages)
	for _, failure := range stride.Failures(err) {
		fmt.Println(failure.Index, failure.Err)
	}
	// Output:
	// ["one" "" "three"]
	// 1 404 Not Found
}

func Example_retry() {
	site := newSite()
	defer site.Close()
	ctx := context.Background()

	temporary := func(err error) bool {
		cutOff := errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, syscall.ECONNRESET)
		return cutOff || errors.Is(err, context.DeadlineExceeded)
	}
	urls := []string{site.URL + "/one", site.URL + "/flaky"} // The first answer to /flaky is cut short.
	pages, err := stride.Map(ctx, urls, fetch, stride.Timeout(10*time.Second), stride.RetryIf(temporary))
	fmt.Printf("%q %v\n", pages, err)
	// Output: ["one" "flaky"] <nil>
}

func Example_busyServer() {
	site := newSite()
	defer site.Close()
	ctx, fetch := context.Background(), fetchPolitely

	urls := []string{site.URL + "/one", site.URL + "/busy"} // The first answer to /busy is a 429.
	pages, err := stride.Map(ctx, urls, fetch)
	fmt.Printf("%q %v\n", pages, err)
	// Output: ["one" "busy"] <nil>
}

func Example_boundMemory() {
	site := newSite()
	defer site.Close()
	ctx := context.Background()
	save := func([]byte) error { return nil }

	type file struct {
		url  string
		size int64
	}
	files := []file{{site.URL + "/film", 60 << 20}, {site.URL + "/album", 40 << 20}, {site.URL + "/photo", 1 << 20}}
	download := func(ctx context.Context, f file) error {
		data, err := fetch(ctx, f.url)
		if err != nil {
			return err
		}
		return save(data)
	}
	size := stride.Size(func(f file) int64 { return f.size })
	err := stride.Each(ctx, files, download, size, stride.Budget(64<<20))
	fmt.Println(err)
	// Output: <nil>
}

func Example_limitPerHost() {
	site, otherSite := newSite(), newSite()
	defer site.Close()
	defer otherSite.Close()
	ctx, fetch := context.Background(), fetchPolitely

	host := func(address string) string {
		u, err := url.Parse(address)
		if err != nil {
			return "" // fetch reports the error.
		}
		return u.Host
	}
	urls := []string{site.URL + "/busy", otherSite.URL + "/one", otherSite.URL + "/two"}
	pages, err := stride.Map(ctx, urls, fetch, stride.PerKey(host, stride.Bounds{Max: 16}))
	fmt.Printf("%q %v\n", pages, err)
	// Output: ["busy" "one" "two"] <nil>
}
