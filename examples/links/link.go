package main

import (
	"cmp"
	"context"
	"errors"
	"io"
	"mime"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"golang.org/x/net/html"
	"golang.org/x/net/html/charset"

	"github.com/stride-go/stride"
)

// maxPageSize is how much of a page is searched for links.
const maxPageSize = 16 << 20

// By default only two connections to a host are kept for reuse.
var client = &http.Client{Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, MaxIdleConns: 256, MaxIdleConnsPerHost: 16}}

type link struct {
	url  *url.URL
	from string   // the page that has it
	site *url.URL // the folder of the start page; nil for that page itself
	err  error    // why it is no URL
}

func startAt(arg string) (link, error) {
	if u, err := url.Parse(arg); err == nil && isWeb(u) {
		u.Path, u.Fragment = cmp.Or(u.Path, "/"), ""
		return link{url: u}, nil
	}
	path, err := filepath.Abs(arg)
	return link{url: &url.URL{Scheme: "file", Path: filepath.ToSlash(path)}}, err
}

func isWeb(u *url.URL) bool { return u.Scheme == "http" || u.Scheme == "https" }

func (l link) inSite(u *url.URL) bool {
	return l.site == nil || strings.HasPrefix(u.String(), l.site.String())
}

// id tells a page that is read from the same page when another site only tries it.
func (l link) id() any {
	return struct {
		url  string
		read bool
	}{l.url.String(), l.inSite(l.url)}
}

// follow tries l. If that is a page of the site, it returns the page's links.
func (l link) follow(ctx context.Context) ([]link, error) {
	if l.err != nil {
		return nil, l.err
	}
	open := openFile
	if isWeb(l.url) {
		open = openURL
	}
	body, at, kind, err := open(ctx, l.url)
	if err != nil {
		return nil, err
	}
	defer body.Close()
	if !l.inSite(at) || !strings.Contains(strings.ToLower(kind), "html") {
		return nil, nil
	}
	text, err := charset.NewReader(io.LimitReader(body, maxPageSize), kind)
	if err == io.EOF {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	doc, err := html.Parse(text)
	if err != nil {
		return nil, err
	}
	return linksOf(doc, at, cmp.Or(l.site, at.ResolveReference(&url.URL{Path: "."}))), nil
}

func linksOf(doc *html.Node, page, site *url.URL) (links []link) {
	base := page
	for n := range doc.Descendants() {
		for _, a := range n.Attr {
			if a.Key != "href" && a.Key != "src" {
				continue
			}
			ref := strings.TrimSpace(a.Val)
			u, err := base.Parse(ref)
			switch {
			case err != nil:
				u = &url.URL{Opaque: strconv.Quote(ref)}
			case u.Scheme == "file" && strings.HasPrefix(ref, "//"):
				u.Scheme = "https"
			case u.Scheme == "file" && strings.HasPrefix(ref, "/"):
				u, _ = site.Parse("." + ref) // It has just been parsed.
			}
			u.Fragment = ""
			if n.Data == "base" && err == nil {
				base = u
			} else if err != nil || isWeb(u) || u.Scheme == "file" && !isWeb(page) { // No site may lead to a local file.
				links = append(links, link{u, page.String(), site, errors.Unwrap(err)})
			}
		}
	}
	return links
}

func openFile(ctx context.Context, u *url.URL) (body io.ReadCloser, at *url.URL, kind string, err error) {
	path := filepath.FromSlash(u.Path)
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return openFile(ctx, u.JoinPath("index.html"))
	}
	f, err := os.Open(path)
	return f, u, mime.TypeByExtension(filepath.Ext(path)), err
}

func openURL(ctx context.Context, u *url.URL) (body io.ReadCloser, at *url.URL, kind string, err error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, u.String(), nil)
	if err != nil {
		return nil, nil, "", err
	}
	resp, err := client.Do(req)
	if err != nil {
		return nil, nil, "", errors.Unwrap(err) // without the URL
	}
	if resp.StatusCode < http.StatusBadRequest {
		return resp.Body, resp.Request.URL, resp.Header.Get("Content-Type"), nil
	}
	resp.Body.Close()
	err = errors.New(resp.Status)
	if resp.StatusCode == http.StatusTooManyRequests || resp.StatusCode == http.StatusServiceUnavailable {
		// With PerKey, only this host's limit falls, and only its links wait.
		seconds, _ := strconv.Atoi(resp.Header.Get("Retry-After"))
		err = stride.Overloaded(err, time.Duration(seconds)*time.Second)
	}
	return nil, nil, "", err
}
