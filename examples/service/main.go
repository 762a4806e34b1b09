// Service quotes an order's price, for which it asks a supplier about each item. All requests
// together keep to each supplier's limit, and under overload checkouts go before previews.
// The suppliers are made up.
//
//	go run ./examples/service [-addr localhost:8080]
//	curl 'localhost:8080/checkout?item=acme/anvil&item=acme/rope&item=globex/lamp'
//	curl 'localhost:8080/preview?item=acme/anvil'
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"net/http"
	"strings"
	"time"

	"github.com/stride-go/stride"
	"github.com/stride-go/stride/httplimit"
)

const (
	mostPerSupplier = 8 // as their terms say
	mostItems       = 100
)

func main() {
	addr := flag.String("addr", "localhost:8080", "`address` to listen on")
	flag.Parse()
	server := &http.Server{Addr: *addr, Handler: newService(askSupplier), ReadHeaderTimeout: 10 * time.Second}
	log.Fatal(server.ListenAndServe())
}

// askSupplier stands in for a call over the network.
func askSupplier(ctx context.Context, item string) (cents int, err error) {
	select {
	case <-time.After(20 * time.Millisecond):
		return 100 * len(item), nil
	case <-ctx.Done():
		return 0, ctx.Err()
	}
}

func supplierOf(item string) string {
	supplier, _, _ := strings.Cut(item, "/")
	return supplier
}

func newService(price func(ctx context.Context, item string) (cents int, err error)) http.Handler {
	suppliers := &stride.KeyedLimiter[string]{New: func(string) *stride.Limiter {
		return stride.NewLimiter(stride.Bounds{Max: mostPerSupplier})
	}}
	quote := func(w http.ResponseWriter, r *http.Request) {
		items := r.URL.Query()["item"]
		if len(items) == 0 || len(items) > mostItems {
			http.Error(w, fmt.Sprintf("Give 1 to %d items.", mostItems), http.StatusBadRequest)
			return
		}
		prices, err := stride.Map(r.Context(), items, price, stride.WithKeyedLimiter(suppliers, supplierOf))
		if err != nil {
			http.Error(w, "A supplier did not answer.", http.StatusBadGateway)
			return
		}
		total := 0
		for _, cents := range prices {
			total += cents
		}
		fmt.Fprintln(w, total)
	}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /checkout", quote)
	mux.HandleFunc("GET /preview", quote)
	return checkoutFirst(&httplimit.Handler{Next: mux})
}

// checkoutFirst puts a checkout ahead of previews, both at the door and at each supplier.
func checkoutFirst(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/checkout" {
			r = r.WithContext(stride.WithPriority(r.Context(), 1))
		}
		next.ServeHTTP(w, r)
	})
}
