// Embed gets a vector for each of many texts from an API that limits requests and
// tokens a minute. It is told neither limit, and loses no text to them.
//
//	go run ./examples/embed
//
// This file is the part to copy. The API is the stand-in in server.go, whose minute
// lasts a second.
package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"slices"
	"time"

	"github.com/stride-go/stride"
	"github.com/stride-go/stride/httplimit"
)

// batchSize must keep a request's tokens well under a minute's allowance.
const batchSize = 16

type request struct {
	Input []string `json:"input"`
}

type response struct {
	Vectors [][]float32 `json:"vectors"`
}

func main() {
	log.SetFlags(0)
	api := &server{minute: time.Second}
	loopback := httptest.NewServer(api)
	defer loopback.Close()

	began := time.Now()
	vectors, err := embedAll(context.Background(), loopback.Client(), loopback.URL, sampleTexts())
	if err != nil {
		log.Fatal("embed: ", err)
	}
	fmt.Printf("%d vectors in %.1f s, after %d refusals with Retry-After and %d without\n",
		len(vectors), time.Since(began).Seconds(), api.overRequests.Load(), api.overTokens.Load())
}

// embedAll returns the vectors in the order of the texts.
func embedAll(ctx context.Context, client *http.Client, url string, texts []string) ([][]float32, error) {
	batches := slices.Collect(slices.Chunk(texts, batchSize))
	vectors, err := stride.Map(ctx, batches, func(ctx context.Context, batch []string) ([][]float32, error) {
		return embed(ctx, client, url, batch)
	}, stride.Timeout(30*time.Second), stride.RetryIf(timedOut))
	if err != nil {
		return nil, err
	}
	return slices.Concat(vectors...), nil
}

func timedOut(err error) bool { return errors.Is(err, context.DeadlineExceeded) }

// embed makes one try. If an SDK does this for you, turn its own retries off: they hide the refusals.
func embed(ctx context.Context, client *http.Client, url string, batch []string) ([][]float32, error) {
	body, err := json.Marshal(request{batch})
	if err != nil {
		return nil, err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Content-Type", "application/json")
	resp, err := client.Do(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()

	// The mark makes Map slow down, wait as long as the server asks, and send the batch again.
	if wait, refused := httplimit.Refused(resp); refused {
		return nil, stride.Overloaded(errors.New(resp.Status), wait)
	}
	if resp.StatusCode != http.StatusOK {
		return nil, errors.New(resp.Status)
	}
	var answer response
	if err := json.NewDecoder(resp.Body).Decode(&answer); err != nil {
		return nil, err
	}
	if len(answer.Vectors) != len(batch) {
		return nil, fmt.Errorf("%d vectors for %d texts", len(answer.Vectors), len(batch))
	}
	return answer.Vectors, nil
}
