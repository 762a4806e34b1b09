package httplimit

import (
	"bytes"
	"errors"
	"io"
	"mime/multipart"
	"net/http"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stride-go/stride"
	"github.com/stride-go/stride/internal/expect"
)

func TestResponseControllerWorksInBothDirectionsAtOnce(t *testing.T) {
	eachProtocol(t, func(t *testing.T, p protocol) {
		s := p.serve(t, &Handler{Next: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			rc := http.NewResponseController(w)
			expect.Equal(t, "EnableFullDuplex", rc.EnableFullDuplex(), nil)
			expect.Equal(t, "SetWriteDeadline", rc.SetWriteDeadline(time.Now().Add(patience)), nil)
			w.Header().Set("Trailer", "Timed-Out")
			expect.Equal(t, "Flush", rc.Flush(), nil)
			for range 3 {
				must(io.CopyN(w, r.Body, 4))
				expect.Equal(t, "Flush", rc.Flush(), nil)
			}
			expect.Equal(t, "SetReadDeadline", rc.SetReadDeadline(time.Now()), nil)
			if _, err := r.Body.Read(make([]byte, 1)); errors.Is(err, os.ErrDeadlineExceeded) {
				w.Header().Set("Timed-Out", "yes")
			}
		})})
		body, typing := io.Pipe()
		defer typing.Close()
		resp := send(t, &Transport{Base: s.Client().Transport}, request(t, http.MethodPost, s.URL, body))
		for _, word := range []string{"ping", "pong", "done"} {
			must(io.WriteString(typing, word))
			expect.Equal(t, "echo", resp.next(4), word)
		}
		expect.Equal(t, "rest", resp.text(), "")
		expect.Equal(t, "trailer", resp.Trailer.Get("Timed-Out"), "yes")
	})
}

// unwrapping is middleware that shows only Unwrap.
type unwrapping struct{ http.ResponseWriter }

func (u unwrapping) Unwrap() http.ResponseWriter { return u.ResponseWriter }

func TestHijackingGivesThePlaceBack(t *testing.T) {
	eachProtocol(t, func(t *testing.T, p protocol) {
		l := fixed(1)
		h := &Handler{Limiter: l, Next: http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			_, can := w.(http.Hijacker)
			expect.Equal(t, "a Hijacker", can, p == 1)
			conn, _, err := http.NewResponseController(w).Hijack()
			if p == 2 {
				expect.Equal(t, "not supported", errors.Is(err, http.ErrNotSupported), true)
				expect.Equal(t, "counts", count(l), counts{running: 1})
				w.WriteHeader(http.StatusNoContent)
				return
			}
			defer conn.Close()
			expect.Equal(t, "counts", count(l), counts{succeeded: 1})
			must(io.WriteString(conn, "HTTP/1.1 204 No Content\r\n\r\n"))
		})}
		done := make(chan struct{})
		s := p.serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			defer close(done)
			h.ServeHTTP(unwrapping{w}, r)
		}))
		expect.Equal(t, "status", get(t, s.Client().Transport, s.URL).StatusCode, http.StatusNoContent)
		<-done
		expect.Equal(t, "counts", count(l), counts{succeeded: 1})
	})
}

func TestCloseNotifyStillWorks(t *testing.T) {
	eachProtocol(t, func(t *testing.T, p protocol) {
		gone := make(chan bool)
		s := p.serve(t, &Handler{Next: http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			notice := w.(interface{ CloseNotify() <-chan bool }).CloseNotify()
			flush(w, "")
			gone <- <-notice
		})})
		_ = get(t, s.Client().Transport, s.URL).Body.Close()
		expect.Equal(t, "notified", <-gone, true)
	})
}

func TestFilesAndRangesAreServed(t *testing.T) {
	eachProtocol(t, func(t *testing.T, p protocol) {
		s := p.serve(t, &Handler{Next: http.FileServer(http.Dir("."))})
		want, req := string(must(os.ReadFile("response_test.go"))), request(t, http.MethodGet, s.URL+"/response_test.go", nil)
		expect.Equal(t, "the file", send(t, s.Client().Transport, req).text(), want)
		req = req.Clone(t.Context())
		req.Header.Set("Range", "bytes=8-16")
		expect.Equal(t, "a range", send(t, s.Client().Transport, req).text(), "httplimit")
	})
}

func TestTheFilesOfAFormAreRemoved(t *testing.T) {
	eachProtocol(t, func(t *testing.T, p protocol) {
		s := p.serve(t, &Handler{Next: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			expect.Equal(t, "ParseMultipartForm", r.ParseMultipartForm(1), nil)
			f := must(r.MultipartForm.File["file"][0].Open()).(*os.File)
			defer f.Close()
			must(io.WriteString(w, f.Name()))
		})})
		var body bytes.Buffer
		form := multipart.NewWriter(&body)
		must(io.WriteString(must(form.CreateFormFile("file", "a.txt")), "more than fits in memory"))
		expect.Equal(t, "Close", form.Close(), nil)
		req := request(t, http.MethodPost, s.URL, &body)
		req.Header.Set("Content-Type", form.FormDataContentType())
		name := send(t, s.Client().Transport, req).text()
		expect.Equal(t, "a temporary file", strings.Contains(name, "multipart-"), true)
		eventually(t, "removed", func() bool { _, err := os.Stat(name); return os.IsNotExist(err) }, true)
	})
}

func TestEventStreamsDoNotStarveShortRequests(t *testing.T) {
	eachProtocol(t, func(t *testing.T, p protocol) {
		h := &Handler{Limiter: fixed(1), MaxWait: patience, Next: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Type", r.FormValue("type"))
			flush(w, "hi")
			if r.URL.Path == "/stream" {
				<-r.Context().Done()
			}
		})}
		s := p.serve(t, h)
		for _, kind := range []string{"text/event-stream", "text/event-stream"} {
			expect.Equal(t, kind, get(t, s.Client().Transport, s.URL+"/stream?type="+kind).next(2), "hi")
		}
		expect.Equal(t, "a short request", get(t, s.Client().Transport, s.URL).text(), "hi")
	})
}

func TestACopyFromASlowBackendKeepsItsPlace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := new(stride.Limiter)
		backend, sending := io.Pipe()
		go call(t.Context(), &Handler{Limiter: l, Next: http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { must(io.Copy(w, backend)) })})
		time.Sleep(period / 2) // A look at the very instant of a write would take it for a wait.
		for range 10 {
			must(sending.Write(make([]byte, 2*buffered)))
			time.Sleep(2 * period)
			expect.Equal(t, "counts", count(l), counts{running: 1})
		}
		_ = sending.Close()
		synctest.Wait()
		expect.Equal(t, "counts at the end", count(l), counts{succeeded: 1})
	})
}

// lag is a minute or so. It ends between two looks, since one at that very instant
// would take the end of a copy for a wait.
const lag = time.Minute + period/4

// A slowClient takes lag over each read from it and each write to it.
type slowClient struct{ header http.Header }

func (c slowClient) Header() http.Header         { return c.header }
func (c slowClient) WriteHeader(int)             {}
func (c slowClient) Flush()                      {}
func (c slowClient) Write(p []byte) (int, error) { time.Sleep(lag); return len(p), nil }
func (c slowClient) Read([]byte) (int, error)    { time.Sleep(lag); return 0, io.EOF }

func TestWhichRequestsKeepTheirPlace(t *testing.T) {
	const always, never = time.Hour, 0
	flushThen := func(name, value string, then func(http.ResponseWriter)) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set(name, value)
			w.(http.Flusher).Flush()
			then(w)
		}
	}
	think := func(http.ResponseWriter) { time.Sleep(time.Minute) }
	page := strings.Repeat("x", buffered)
	for name, c := range map[string]struct {
		next          http.HandlerFunc
		sized, capped time.Duration // how long the place is kept, without and with a Max
	}{
		"slow work":        {takes(time.Minute).ServeHTTP, always, always},
		"known length":     {flushThen("Content-Length", "9", think), always, always},
		"events":           {flushThen("Content-Type", " Text/Event-Stream; charset=utf-8", think), never, never},
		"unknown length":   {flushThen("Content-Type", "video/mp2t", think), period, always},
		"slow upload":      {func(_ http.ResponseWriter, r *http.Request) { must(io.ReadAll(r.Body)) }, period, always},
		"slow Write":       {func(w http.ResponseWriter, _ *http.Request) { must(w.Write([]byte(page))) }, period, always},
		"slow WriteString": {func(w http.ResponseWriter, _ *http.Request) { must(io.WriteString(w, page)) }, period, always},
		"slow backend":     {func(w http.ResponseWriter, _ *http.Request) { must(io.Copy(w, slowClient{})) }, always, always},
		"slow echo":        {func(w http.ResponseWriter, r *http.Request) { must(io.Copy(w, r.Body)) }, period, always},
		"slow ReadFrom":    {func(w http.ResponseWriter, _ *http.Request) { must(io.CopyN(w, strings.NewReader(page), 9)) }, period, always},
	} {
		for l, keeps := range map[*stride.Limiter]time.Duration{new(stride.Limiter): c.sized, fixed(1): c.capped} {
			synctest.Test(t, func(t *testing.T) {
				client := slowClient{http.Header{}}
				req := request(t, http.MethodPost, "/", client)
				req.ContentLength = -1
				go (&Handler{Next: c.next, Limiter: l}).ServeHTTP(client, req)
				keepsPlace(t, name, l, keeps)
				time.Sleep(2 * time.Minute)
				expect.Equal(t, name+": running at the end", count(l).running, 0)
				expect.Equal(t, name+": part of Stats.Latency", l.Stats().Latency >= time.Minute, keeps == always)
			})
		}
	}
}

// keepsPlace checks, over half a minute, that l has one place taken for d and then none.
func keepsPlace(t *testing.T, name string, l *stride.Limiter, d time.Duration) {
	t.Helper()
	for at := time.Duration(0); at < 30*time.Second; at += period / 2 {
		synctest.Wait()
		if held := count(l).running == 1; held != (at < d) {
			t.Errorf("%s: after %v, held is %v", name, at, held)
			return
		}
		time.Sleep(period / 2)
	}
}
