package main

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stride-go/stride"
)

func embedsEverything(t *testing.T, client *http.Client, url string) {
	t.Helper()
	texts := sampleTexts()
	vectors, err := embedAll(t.Context(), client, url, texts)
	if err != nil {
		t.Fatal(err)
	}
	if !slices.EqualFunc(vectors, texts, func(v []float32, text string) bool { return slices.Equal(v, vector(text)) }) {
		t.Errorf("the %d vectors are not those of the %d texts, in order", len(vectors), len(texts))
	}
}

func TestOverLoopback(t *testing.T) {
	s := httptest.NewServer(&server{minute: 100 * time.Millisecond})
	defer s.Close()
	embedsEverything(t, s.Client(), s.URL)
}

// direct is a RoundTripper with no network, so that it works in virtual time.
type direct struct{ http.Handler }

func (d direct) RoundTrip(req *http.Request) (*http.Response, error) {
	w := httptest.NewRecorder()
	d.ServeHTTP(w, req)
	if err := req.Context().Err(); err != nil {
		return nil, err
	}
	return w.Result(), nil
}

func TestWithWholeMinutes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		api := &server{minute: time.Minute}
		embedsEverything(t, &http.Client{Transport: direct{api}}, "http://api.test")
		if with, without := api.overRequests.Load(), api.overTokens.Load(); with == 0 || without == 0 {
			t.Errorf("%d refusals with Retry-After and %d without, want both kinds", with, without)
		}
	})
}

func TestATryThatHangsIsRepeated(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		api, tries := &server{minute: time.Minute}, 0
		client := &http.Client{Transport: direct{http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			tries++
			if tries == 1 {
				<-r.Context().Done()
			}
			api.ServeHTTP(w, r)
		})}}
		if vectors, err := embedAll(t.Context(), client, "http://api.test", []string{"one"}); err != nil || len(vectors) != 1 || tries != 2 {
			t.Errorf("got %v and %v after %d tries", vectors, err, tries)
		}
	})
}

func TestABadTextIsAnErrorAndNoRefusal(t *testing.T) {
	_, err := embedAll(t.Context(), &http.Client{Transport: direct{new(server)}}, "http://api.test", []string{"one", ""})
	if err == nil || !strings.Contains(err.Error(), "400") || errors.Is(err, stride.ErrOverloaded) {
		t.Errorf("got %v", err)
	}
}
