package main

import (
	"encoding/json"
	"fmt"
	"math"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

const requestsAMinute, tokensAMinute = 60, 20_000

// A server stands in for an embeddings API. A word is a token.
type server struct {
	minute time.Duration

	mu               sync.Mutex
	reset            time.Time // when the minute ends
	requests, tokens int       // taken in it

	overRequests, overTokens atomic.Int64 // refusals
}

func (s *server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var in request
	if err := json.NewDecoder(r.Body).Decode(&in); err != nil || slices.Contains(in.Input, "") {
		http.Error(w, "The input is not valid.", http.StatusBadRequest)
		return
	}
	if !s.admit(w.Header(), len(strings.Fields(strings.Join(in.Input, " ")))) {
		http.Error(w, "The quota is spent.", http.StatusTooManyRequests)
		return
	}
	time.Sleep(s.minute / 100)
	var out response
	for _, text := range in.Input {
		out.Vectors = append(out.Vectors, vector(text))
	}
	_ = json.NewEncoder(w).Encode(out) // The client may have gone.
}

// admit says when to come back only if it is the requests that have run out.
func (s *server) admit(h http.Header, tokens int) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	now := time.Now()
	if !now.Before(s.reset) {
		s.reset, s.requests, s.tokens = now.Add(s.minute), 0, 0
	}
	switch {
	case s.requests == requestsAMinute:
		s.overRequests.Add(1)
		h.Set("Retry-After", fmt.Sprint(math.Ceil(s.reset.Sub(now).Seconds())))
	case s.tokens+tokens > tokensAMinute:
		s.overTokens.Add(1)
	default:
		s.requests, s.tokens = s.requests+1, s.tokens+tokens
		return true
	}
	return false
}

// vector counts the digits in text.
func vector(text string) []float32 {
	v := make([]float32, 10)
	for _, r := range text {
		if '0' <= r && r <= '9' {
			v[r-'0']++
		}
	}
	return v
}

// sampleTexts are titles, which use up the requests, and then paragraphs, which use up the tokens.
func sampleTexts() (texts []string) {
	for i := range 2000 {
		texts = append(texts, fmt.Sprint("Title ", i))
	}
	for i := range 1000 {
		texts = append(texts, fmt.Sprint("Paragraph ", i, strings.Repeat(" word", 48)))
	}
	return texts
}
