package stride_test

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stride-go/stride"
	"github.com/stride-go/stride/internal/doctest"
)

func TestChoosingSamplesAreTheseExamples(t *testing.T) {
	if err := doctest.Check("docs/choosing.md", "example_items_test.go", "par/example_test.go"); err != nil {
		t.Error(err)
	}
}

func ExampleBudget() {
	type file struct {
		name string
		size int64
	}
	ctx := context.Background()
	files := []file{{"a", 40 << 20}, {"b", 30 << 20}, {"c", 1 << 20}, {"d", 60 << 20}}
	var held atomic.Int64
	upload := func(_ context.Context, f file) error {
		defer held.Add(-f.size)
		if held.Add(f.size) > 64<<20 {
			return errors.New("out of memory")
		}
		time.Sleep(time.Millisecond)
		return nil
	}

	size := stride.Size(func(f file) int64 { return f.size })
	err := stride.Each(ctx, files, upload, size, stride.Budget(64<<20))
	fmt.Println(err)
	// Output: <nil>
}

func ExamplePerKey() {
	ctx := context.Background()
	// The slow host has more URLs than may run at once, and answers only after the fast one.
	urls := append(slices.Repeat([]*url.URL{{Host: "slow"}}, 1000), &url.URL{Host: "fast"})
	fastDone := make(chan struct{})
	fetch := func(_ context.Context, u *url.URL) (string, error) {
		if u.Host == "fast" {
			close(fastDone)
		}
		<-fastDone
		return "from " + u.Host, nil
	}

	perHost := stride.PerKey(func(u *url.URL) string { return u.Host }, stride.Bounds{Max: 16})
	pages, err := stride.Map(ctx, urls, fetch, perHost)
	fmt.Printf("%q %v\n", pages[999:], err)
	// Output: ["from slow" "from fast"] <nil>
}

func ExampleGraph() {
	ctx := context.Background()
	build := func(_ context.Context, step string) error {
		fmt.Println(step)
		return nil
	}

	steps := map[string][]string{
		"release": {"test", "compile"},
		"test":    {"compile"},
		"compile": {"generate"},
	}
	needs := func(step string) []string { return steps[step] }
	err := stride.Graph(ctx, []string{"release"}, needs, build)
	fmt.Println(err)
	// Output:
	// generate
	// compile
	// test
	// release
	// <nil>
}

func ExampleSink() {
	ctx := context.Background()
	compress := func(_ context.Context, block string) (string, error) {
		return fmt.Sprintf("%d%c", len(block), block[0]), nil
	}
	write := func(packed string) error {
		_, err := os.Stdout.WriteString(packed + " ")
		return err
	}
	blocks := []string{"aaaa", "bb", "ccc"}

	sink := stride.NewSink(ctx, compress, write)
	for _, block := range blocks {
		if sink.Send(block) != nil {
			break // Close returns the error.
		}
	}
	err := sink.Close()
	fmt.Println(err)
	// Output: 4a 2b 3c <nil>
}

func ExampleOnSkip() {
	ctx := context.Background()
	messages := []string{"one", "", "three", "four"}
	deliver := func(_ context.Context, message string) error {
		if message == "" {
			return errors.New("empty message")
		}
		return nil
	}
	var queue []string
	requeue := func(message string) { queue = append(queue, message) } // One call at a time: no lock.

	// With one worker, it is certain which messages have not started.
	err := stride.Each(ctx, messages, deliver, stride.OnSkip(requeue), stride.Workers(1))
	slices.Sort(queue)
	fmt.Println(queue, err)
	// Output: [four three] empty message
}

func ExampleOnDrop() {
	ctx := context.Background()
	names := stride.FromSlice([]string{"a", "b", "c", "d"})
	var stillOpen atomic.Int64
	open := func(_ context.Context, name string) (*strings.Reader, error) {
		stillOpen.Add(1)
		return strings.NewReader(name), nil
	}
	release := func(*strings.Reader) { stillOpen.Add(-1) }
	use := func(*strings.Reader) error { return errors.New("disk full") }

	for file, err := range stride.Stream(ctx, names, open, stride.OnDrop(release)) {
		if err == nil {
			err = use(file)
			release(file)
		}
		if err != nil {
			fmt.Println(err)
			break // The files that were opened ahead go to release.
		}
	}
	fmt.Println(stillOpen.Load(), "open")
	// Output:
	// disk full
	// 0 open
}

func ExampleNewestFirst() {
	ctx := context.Background()
	folders := map[string][]string{"/": {"/a", "/b"}, "/a": {"/a/x"}, "/b": {"/b/y"}}
	var listed atomic.Int64
	list := func(dir string) ([]string, error) {
		listed.Add(1)
		return folders[dir], nil
	}

	visit := func(_ context.Context, dir string, add func(string)) error {
		subdirs, err := list(dir)
		for _, sub := range subdirs {
			add(sub)
		}
		return err
	}
	err := stride.Walk(ctx, []string{"/"}, visit, stride.NewestFirst())
	fmt.Println(listed.Load(), "folders,", err)
	// Output: 5 folders, <nil>
}

func ExampleDo() {
	attempts := 0
	ping := func(ctx context.Context) error {
		attempts++
		if attempts == 1 {
			<-ctx.Done() // The first attempt gets no answer.
			return ctx.Err()
		}
		return nil
	}
	timedOut := func(err error) bool { return errors.Is(err, context.DeadlineExceeded) }

	err := stride.Do(context.Background(), ping, stride.Timeout(10*time.Millisecond), stride.RetryIf(timedOut))
	fmt.Println(attempts, "attempts,", err)
	// Output: 2 attempts, <nil>
}
