//go:build unix

package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/fstest"
	"time"
)

func serve(t *testing.T, h http.HandlerFunc) string {
	s := httptest.NewServer(h)
	t.Cleanup(s.Close)
	return s.URL
}

// brokenIn runs the program, and returns the first column of its output with prefix taken off.
func brokenIn(t *testing.T, prefix string, args ...string) (urls []string) {
	t.Helper()
	var stdout, stderr strings.Builder
	status := run(t.Context(), args, &stdout, &stderr)
	for line := range strings.Lines(stdout.String()) {
		url, _, _ := strings.Cut(line, "\t")
		urls = append(urls, strings.TrimPrefix(url, prefix))
	}
	if status != min(len(urls), 1) || stderr.Len() > 0 {
		t.Errorf("status %d, stderr %q, stdout\n%s", status, &stderr, &stdout)
	}
	return urls
}

func TestASiteIsCheckedAsFilesAndOverHTTP(t *testing.T) {
	elsewhere := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/" {
			t.Errorf("another site was crawled, to %s", r.URL)
		}
		fmt.Fprint(w, `<a href="deeper">`)
	})
	site := fstest.MapFS{}
	for name, text := range map[string]string{
		"index.html": `<a href="sub"><A HREF=' gone.html#a '><a href="gone.html#b"><a href="#top"><a href="%zz">
			<a href="mailto:a@b"><!-- <a href="comment"> --><a href="empty.html"><a href="notes.txt"><a href="` + elsewhere + `">`,
		"sub/index.html": `<a href="../"><img src="gone.png"><a href="/ü b.html">`,
		"ü b.html":       `<base href="sub/"><a href="based.html">`,
		"empty.html":     "",
		"notes.txt":      `<a href="text">`,
	} {
		site[name] = &fstest.MapFile{Data: []byte(text)}
	}
	dir := t.TempDir()
	if err := os.CopyFS(dir, site); err != nil {
		t.Fatal(err)
	}
	home := serve(t, http.FileServerFS(site).ServeHTTP)
	want := []string{`"%zz"`, "/gone.html", "/sub/based.html", "/sub/gone.png"}
	for start, prefix := range map[string]string{home: home, dir: "file://" + dir, dir + "/index.html": "file://" + dir} {
		if got := brokenIn(t, prefix, start); !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", start, got, want)
		}
	}
	if got := brokenIn(t, "file://"+dir, dir+"/absent"); !slices.Equal(got, []string{"/absent"}) {
		t.Errorf("a missing start page: got %q", got)
	}
}

func TestASiteLeadsToNoLocalFile(t *testing.T) {
	absent := "file://" + t.TempDir() + "/absent"
	home := serve(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintf(w, "<a href=%q>", absent) })
	if got := brokenIn(t, "", home); got != nil {
		t.Errorf("tried %q", got)
	}
}

func TestEveryBrokenLinkIsListedButNoRefusedOne(t *testing.T) {
	var refused atomic.Bool
	home := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.URL.Path != "/":
			http.NotFound(w, r)
		case !refused.Swap(true):
			w.WriteHeader(http.StatusTooManyRequests)
		default:
			writeLinks(w, "", 150)
		}
	})
	if got := brokenIn(t, home, home); len(got) != 150 {
		t.Errorf("got %d links, want 150: %q", len(got), got)
	}
}

// The stuck host has more links than there are places, and answers only when the other is done.
func TestAStuckHostHoldsUpNoOther(t *testing.T) {
	var others sync.WaitGroup
	others.Add(20)
	stuck := serve(t, func(http.ResponseWriter, *http.Request) { others.Wait() })
	home := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/" {
			others.Done()
			return
		}
		writeLinks(w, stuck, 300)
		writeLinks(w, "", 20)
	})
	if got := brokenIn(t, "", home); got != nil {
		t.Errorf("broken: %q", got)
	}
}

func TestTheDemoHasARowForEachWay(t *testing.T) {
	var out strings.Builder
	if err := demo(t.Context(), &out, 5*time.Millisecond); err != nil {
		t.Fatal(err)
	}
	rows := regexp.MustCompile(`(?m)s +(\d+)$`).FindAllStringSubmatch(out.String(), -1)
	// On a busy machine any page may time out, even the first. The dead host always does.
	noneBroken := func(row []string) bool { n, _ := strconv.Atoi(row[1]); return n == 0 }
	if len(rows) != 5 || slices.ContainsFunc(rows, noneBroken) {
		t.Errorf("got\n%s", &out)
	}
}
