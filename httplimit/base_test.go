package httplimit

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stride-go/stride/internal/expect"
)

// replaceDefault is not for parallel tests.
func replaceDefault(t *testing.T, with http.RoundTripper) {
	usual := http.DefaultTransport
	t.Cleanup(func() { http.DefaultTransport = usual })
	http.DefaultTransport = with
}

// notFound returns the URL of a real server, and a Transport with a nil Base and one place.
func notFound(t *testing.T) (string, *Transport) {
	via := through(nil, fixed(1))
	t.Cleanup(via.CloseIdleConnections)
	return protocol(1).serve(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusNotFound) })).URL, via
}

func TestANilBaseFollowsTheDefaultTransport(t *testing.T) {
	url, via := notFound(t)
	usual := http.DefaultTransport
	expect.Equal(t, "before", get(t, via, url).StatusCode, http.StatusNotFound)

	replaceDefault(t, says(http.StatusTeapot, ""))
	req := request(t, http.MethodGet, url, nil)
	resp := send(t, via, req)
	expect.Equal(t, "mocked", resp.StatusCode, http.StatusTeapot)
	expect.Equal(t, "the caller's request", resp.Request, req)

	for _, next := range []http.RoundTripper{usual, nil} {
		replaceDefault(t, next)
		expect.Equal(t, fmt.Sprintf("with %T", next), get(t, via, url).StatusCode, http.StatusNotFound)
	}
}

func TestATracerSeesEveryTry(t *testing.T) {
	tries, next := 0, refusesOnce("")
	replaceDefault(t, fake(func(req *http.Request) (*http.Response, error) {
		tries++
		return next(req.Clone(req.Context()))
	}))
	expect.Equal(t, "status", get(t, new(Transport), site).StatusCode, http.StatusOK)
	expect.Equal(t, "tries", tries, 2)
}

func TestATransportMayReplaceTheDefaultOne(t *testing.T) {
	url, via := notFound(t)
	replaceDefault(t, via)
	expect.Equal(t, "status", get(t, via, url).StatusCode, http.StatusNotFound)
}

func TestADefaultTransportThatLeadsBackIsLeftOutUntilItIsReplaced(t *testing.T) {
	for _, suffix := range []string{"", "/more"} {
		url, via := notFound(t)
		passes := 0
		replaceDefault(t, fake(func(req *http.Request) (*http.Response, error) {
			passes++
			if passes > 10 {
				t.Fatalf("%q: the request goes round and round", suffix)
			}
			req = req.Clone(req.Context())
			req.URL.Path += suffix
			return via.RoundTrip(req)
		}))
		expect.Equal(t, "the first", get(t, http.DefaultTransport, url).StatusCode, http.StatusNotFound)
		passes = 0
		expect.Equal(t, "the second", get(t, http.DefaultTransport, url).StatusCode, http.StatusNotFound)
		expect.Equal(t, "its passes", passes, 1)

		replaceDefault(t, says(http.StatusTeapot, ""))
		expect.Equal(t, "mocked afterwards", get(t, via, url).StatusCode, http.StatusTeapot)
	}
}

func TestADefaultTransportMayMakeRequestsOfItsOwn(t *testing.T) {
	url, via := notFound(t)
	replaceDefault(t, fake(func(req *http.Request) (*http.Response, error) {
		if req.URL.Path != "/token" {
			token := request(t, http.MethodGet, url+"/token", nil).WithContext(req.Context())
			expect.Equal(t, "the token", send(t, via, token).StatusCode, http.StatusTeapot)
		}
		return says(http.StatusTeapot, "")(req)
	}))
	for range 2 {
		expect.Equal(t, "status", get(t, via, url).StatusCode, http.StatusTeapot)
	}
}
