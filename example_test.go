package stride_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"path"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing/fstest"
	"time"

	"github.com/stride-go/stride"
)

func ExampleEach() {
	var sent atomic.Int64
	send := func(_ context.Context, message string) error {
		sent.Add(int64(len(message)))
		return nil
	}
	err := stride.Each(context.Background(), []string{"one", "two", "three"}, send)
	fmt.Println(sent.Load(), "bytes,", err)
	// Output: 11 bytes, <nil>
}

func ExampleMap() {
	files := fstest.MapFS{"a.txt": {Data: []byte("alpha")}, "b.txt": {Data: []byte("beta")}}
	read := func(_ context.Context, name string) ([]byte, error) { return files.ReadFile(name) }

	texts, err := stride.Map(context.Background(), []string{"b.txt", "a.txt"}, read)
	fmt.Printf("%s %v\n", texts, err)
	// Output: [beta alpha] <nil>
}

func ExampleWalk() {
	files := fstest.MapFS{"go.mod": {}, "cmd/main.go": {}, "docs/charts/speed.svg": {}}
	var count atomic.Int64
	err := stride.Walk(context.Background(), []string{"."}, func(_ context.Context, dir string, add func(string)) error {
		entries, err := fs.ReadDir(files, dir)
		for _, entry := range entries {
			if entry.IsDir() {
				add(path.Join(dir, entry.Name()))
			} else {
				count.Add(1)
			}
		}
		return err
	})
	fmt.Println(count.Load(), "files,", err)
	// Output: 3 files, <nil>
}

func ExampleConsume() {
	orders := make(chan int)
	go func() {
		defer close(orders) // The end of the source is the graceful way to stop.
		for _, cents := range []int{250, 1200, 99} {
			orders <- cents
		}
	}()

	var total atomic.Int64
	err := stride.Consume(context.Background(), stride.FromChan(orders), func(_ context.Context, cents int) error {
		total.Add(int64(cents))
		return nil
	})
	fmt.Println(total.Load(), err)
	// Output: 1549 <nil>
}

func ExampleConsumeByKey() {
	type event struct{ order, status string }
	events := []event{{"A", "placed"}, {"B", "placed"}, {"A", "paid"}, {"B", "cancelled"}, {"A", "shipped"}}

	// One order's events never overlap, so its history needs no lock.
	history := map[string]*[]string{"A": {}, "B": {}}
	err := stride.ConsumeByKey(context.Background(), stride.FromSlice(events),
		func(e event) string { return e.order },
		func(_ context.Context, e event) error {
			*history[e.order] = append(*history[e.order], e.status)
			return nil
		})
	fmt.Println(*history["A"], *history["B"], err)
	// Output: [placed paid shipped] [placed cancelled] <nil>
}

func ExampleStream() {
	fields := stride.FromSeq(strings.FieldsSeq("1 22 x 4444"))
	parse := func(_ context.Context, field string) (int, error) { return strconv.Atoi(field) }

	for n, err := range stride.Stream(context.Background(), fields, parse) {
		if err != nil {
			fmt.Println(err)
			break
		}
		fmt.Println(n)
	}
	// Output:
	// 1
	// 22
	// strconv.Atoi: parsing "x": invalid syntax
}

func ExamplePipe() {
	parse := func(_ context.Context, field string) (int, error) { return strconv.Atoi(field) }
	square := func(_ context.Context, n int) (int, error) { return n * n, nil }

	// Each stage finds a limit of its own.
	numbers := stride.Pipe(stride.FromSlice([]string{"2", "3", "4"}), parse)
	for n, err := range stride.Stream(context.Background(), numbers, square) {
		fmt.Println(n, err)
	}
	// Output:
	// 4 <nil>
	// 9 <nil>
	// 16 <nil>
}

func ExampleBatch() {
	rows := stride.FromSlice([]string{"a", "b", "c", "d", "e"})
	insert := func(_ context.Context, batch []string) (string, error) {
		return fmt.Sprint("inserted ", batch), nil
	}
	for receipt, err := range stride.Stream(context.Background(), stride.Batch(rows, 2, time.Minute), insert) {
		fmt.Println(receipt, err)
	}
	// Output:
	// inserted [a b] <nil>
	// inserted [c d] <nil>
	// inserted [e] <nil>
}

func ExampleFromSeq2() {
	rows := func(yield func(string, error) bool) {
		if yield("first", nil) {
			yield("", errors.New("connection lost"))
		}
	}
	err := stride.Consume(context.Background(), stride.FromSeq2(rows), func(_ context.Context, row string) error {
		fmt.Println(row)
		return nil
	})
	fmt.Println(err)
	// Output:
	// first
	// connection lost
}

func ExampleKeepGoing() {
	parse := func(_ context.Context, field string) (int, error) { return strconv.Atoi(field) }

	numbers, err := stride.Map(context.Background(), []string{"1", "two", "3", ""}, parse, stride.KeepGoing())
	fmt.Println(numbers)
	for _, failure := range stride.Failures(err) {
		fmt.Printf("item %d, %q: %v\n", failure.Index, failure.Item, errors.Unwrap(failure.Err))
	}
	// Output:
	// [1 0 3 0]
	// item 1, "two": invalid syntax
	// item 3, "": invalid syntax
}

func ExampleOverloaded() {
	statuses := []int{429, 429, 200}
	get := func(_ context.Context, url string) error {
		status := statuses[0]
		statuses = statuses[1:]
		fmt.Println(url, status)
		if status == 429 {
			return stride.Overloaded(errors.New("too many requests"), 0)
		}
		return nil
	}
	fmt.Println(stride.Each(context.Background(), []string{"/report"}, get))
	// Output:
	// /report 429
	// /report 429
	// /report 200
	// <nil>
}

func ExampleLimiter() {
	// One limiter for one server, shared by all the work that goes there.
	database := stride.NewLimiter(stride.Bounds{Max: 20})
	query := func(context.Context, int) error { return nil }

	ctx := context.Background()
	var jobs sync.WaitGroup
	var batchErr, singleErr error
	jobs.Go(func() { batchErr = stride.Each(ctx, []int{1, 2, 3}, query, stride.WithLimiter(database)) })
	jobs.Go(func() { singleErr = database.Do(ctx, func(ctx context.Context) error { return query(ctx, 4) }) })
	jobs.Wait()

	fmt.Println(database.Stats().Succeeded, "queries,", errors.Join(batchErr, singleErr))
	// Output: 4 queries, <nil>
}

func ExampleBounds() {
	var workers stride.Bounds
	flags := flag.NewFlagSet("crawl", flag.ExitOnError)
	flags.Var(&workers, "workers", "auto, a count or a range")
	_ = flags.Parse([]string{"-workers", "4..64"})

	fmt.Println(workers.Min, workers.Max)
	fmt.Println(workers.Set("many"))
	// Output:
	// 4 64
	// stride: bounds "many": want auto, a count such as 8, or a range such as 4..64
}
