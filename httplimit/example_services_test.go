package httplimit_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"time"

	"github.com/stride-go/stride/httplimit"
)

// Under overload, the customer with the fewest requests running goes first.
func ExampleHandler_tenants() {
	type customerKey struct{}
	mux := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, "hello, ", r.Context().Value(customerKey{}))
	})
	authenticate := func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			next.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), customerKey{}, "ann")))
		})
	}

	service := authenticate(&httplimit.Handler{Next: mux, Tenant: func(r *http.Request) string {
		customer, _ := r.Context().Value(customerKey{}).(string)
		return customer
	}})

	answer := httptest.NewRecorder()
	service.ServeHTTP(answer, httptest.NewRequest(http.MethodGet, "/", nil))
	fmt.Println(answer.Body)
	// Output: hello, ann
}

// Timeout limits each try, and leaves out the waits.
func ExampleTransport_timeout() {
	silent := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }))
	defer silent.Close()

	client := &http.Client{Transport: &httplimit.Transport{Timeout: 200 * time.Millisecond}}

	_, err := client.Get(silent.URL) //nolint:bodyclose // There is no response.
	fmt.Println(errors.Is(err, context.DeadlineExceeded))
	// Output: true
}
