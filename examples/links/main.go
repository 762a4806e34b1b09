// Links checks the links of HTML files and sites.
//
//	go run ./examples/links FILE|DIR|URL...
//
// It reads each start page, and the pages that it leads to in the same folder
// or below. Links that go elsewhere are only tried. A folder stands for its
// index.html, and in files a link that begins with / starts at the folder of the
// start page. Fragments are not checked.
//
// Each broken link is printed once, with the reason and a page that has it, and
// the exit status is then 1.
//
// With no arguments it crawls three hosts of its own, one slow and one dead,
// with fixed counts and with a limit for each host.
package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/stride-go/stride"
)

// perHost keeps a slow or dead host from holding up the others, and is polite to each.
var perHost = stride.PerKey(host, stride.Bounds{Max: 16})

func host(l link) string { return l.url.Host }

func main() {
	os.Exit(run(context.Background(), os.Args[1:], os.Stdout, os.Stderr))
}

func run(ctx context.Context, args []string, stdout, stderr io.Writer) (status int) {
	var broken []string
	var err error
	if len(args) == 0 {
		err = demo(ctx, stdout, 100*time.Millisecond)
	} else {
		broken, err = check(ctx, args, perHost, stride.Timeout(30*time.Second))
	}
	for _, line := range broken {
		fmt.Fprintln(stdout, line)
		status = 1
	}
	if err != nil {
		fmt.Fprintln(stderr, "links:", err)
		return 1
	}
	return status
}

// check returns a line for each broken link, sorted.
func check(ctx context.Context, starts []string, opts ...stride.Option) (broken []string, err error) {
	var seen sync.Map // Walk does not look for repeats.
	isNew := func(l link) bool {
		_, old := seen.LoadOrStore(l.id(), true)
		return !old
	}
	var roots []link
	for _, start := range starts {
		l, err := startAt(start)
		if err != nil {
			return nil, err
		}
		if isNew(l) {
			roots = append(roots, l)
		}
	}
	visit := func(ctx context.Context, l link, add func(link)) error {
		found, err := l.follow(ctx)
		for _, next := range found {
			if isNew(next) {
				add(next)
			}
		}
		return err
	}
	// Walk's error keeps only the first 100 failures. OnError sees them all, one at a time.
	note := stride.OnError(func(e *stride.ItemError) {
		l := e.Item.(link)
		broken = append(broken, fmt.Sprintf("%s\t%v\t%s", l.url, e.Err, l.from))
	})
	_ = stride.Walk(ctx, roots, visit, append(opts, note, stride.KeepGoing())...)
	slices.Sort(broken)
	return broken, context.Cause(ctx)
}
