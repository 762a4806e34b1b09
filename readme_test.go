package stride_test

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stride-go/stride"
	"github.com/stride-go/stride/httplimit"
	"github.com/stride-go/stride/internal/doctest"
)

func fetchByHand(ctx context.Context, urls []string, fetch func(context.Context, string) (string, error)) ([]string, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	pages := make([]string, len(urls))
	places := make(chan struct{}, 16) // Why 16?
	var wg sync.WaitGroup
	for i, url := range urls {
		places <- struct{}{}
		if ctx.Err() != nil {
			break
		}
		wg.Go(func() {
			defer func() { <-places }()
			var err error
			if pages[i], err = fetch(ctx, url); err != nil {
				cancel(err)
			}
		})
	}
	wg.Wait()
	return pages, context.Cause(ctx)
}

func fetchWithStride(ctx context.Context, urls []string, fetch func(context.Context, string) (string, error)) ([]string, error) {
	pages, err := stride.Map(ctx, urls, fetch)
	return pages, err
}

func protect(mux http.Handler) http.Handler {
	limited := &httplimit.Handler{Next: mux}
	return limited
}

func TestReadmeSamplesAreThisCodeAndAgree(t *testing.T) {
	if err := doctest.Check("README.md", "readme_test.go"); err != nil {
		t.Error(err)
	}
	w := httptest.NewRecorder()
	protect(http.NotFoundHandler()).ServeHTTP(w, httptest.NewRequest(http.MethodGet, "/", nil))
	if w.Code != http.StatusNotFound {
		t.Errorf("the protected handler answers %d", w.Code)
	}
	gone := errors.New("gone")
	fetch := func(_ context.Context, url string) (string, error) {
		if url == "gone" {
			return "", gone
		}
		return strings.ToUpper(url), nil
	}
	for _, fetchAll := range []func(context.Context, []string, func(context.Context, string) (string, error)) ([]string, error){fetchByHand, fetchWithStride} {
		if pages, err := fetchAll(t.Context(), []string{"a", "b"}, fetch); err != nil || !slices.Equal(pages, []string{"A", "B"}) {
			t.Errorf("got %q, %v", pages, err)
		}
		if _, err := fetchAll(t.Context(), []string{"a", "gone"}, fetch); err != gone {
			t.Errorf("got %v, want %v", err, gone)
		}
	}
}
