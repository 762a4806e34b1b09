package stride_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/stride-go/stride"
)

// One Limiter serves all the requests of a service, and keeps what it has learned between them.
func ExampleWithLimiter() {
	lookUp := func(_ context.Context, id string) (string, error) { return strings.ToUpper(id), nil }

	var catalog stride.Limiter // one for the whole program
	products := func(ctx context.Context, ids []string) ([]string, error) {
		return stride.Map(ctx, ids, lookUp, stride.WithLimiter(&catalog))
	}

	fmt.Println(products(context.Background(), []string{"anvil", "rope"}))
	// Output: [ANVIL ROPE] <nil>
}

// The key is known only inside the task, as after a redirect.
func ExampleKeyedLimiter_Do() {
	var hosts stride.KeyedLimiter[string]
	err := hosts.Do(context.Background(), "short.example", func(ctx context.Context) error {
		return hosts.Do(ctx, "long.example", func(context.Context) error {
			fmt.Println("fetched")
			return nil
		})
	})
	fmt.Println(err)
	// Output:
	// fetched
	// <nil>
}

func ExampleLimiter_TryDo() {
	ctx, recommender := context.Background(), stride.NewLimiter(stride.Fixed(1))
	busy, finish := make(chan struct{}), make(chan struct{})
	defer close(finish)
	go func() {
		_ = recommender.Do(ctx, func(context.Context) error {
			close(busy)
			<-finish
			return nil
		})
	}()
	<-busy
	suggestions := "none"
	recommend := func(context.Context) error {
		suggestions = "chosen for you"
		return nil
	}

	err := recommender.TryDo(ctx, recommend)
	if errors.Is(err, stride.ErrFull) {
		suggestions = "best sellers"
	}

	fmt.Println(suggestions)
	// Output: best sellers
}

// With a limit of one, linking would wait for ever if it kept its place.
func ExampleBlocking() {
	compiled := make(chan struct{})
	link := func(ctx context.Context) error {
		if err := stride.Blocking(ctx, func() { <-compiled }); err != nil {
			return err
		}
		fmt.Println("link")
		return nil
	}
	compile := func(context.Context) error {
		defer close(compiled)
		fmt.Println("compile")
		return nil
	}
	run := func(ctx context.Context, step func(context.Context) error) error { return step(ctx) }
	fmt.Println(stride.Each(context.Background(), []func(context.Context) error{link, compile}, run, stride.WithLimiter(stride.NewLimiter(stride.Fixed(1)))))
	// Output:
	// compile
	// link
	// <nil>
}

func ExampleSerialBy() {
	type message struct {
		offset          int
		account, action string
	}
	var histories sync.Map
	apply := func(_ context.Context, m message) (message, error) {
		history, _ := histories.LoadOrStore(m.account, "")
		histories.Store(m.account, history.(string)+" "+m.action)
		return m, nil
	}
	commit := func(offset int) { fmt.Println("committed", offset) }
	consume := func(ctx context.Context, messages stride.Source[message]) error {
		account := func(m message) string { return m.account }
		for m, err := range stride.Stream(ctx, messages, apply, stride.SerialBy(account)) {
			if err != nil {
				return err
			}
			commit(m.offset)
		}
		return nil
	}

	err := consume(context.Background(), stride.FromSlice([]message{{1, "ann", "open"}, {2, "bob", "open"}, {3, "ann", "close"}}))
	history, _ := histories.Load("ann")
	fmt.Printf("ann:%s %v\n", history, err)
	// Output:
	// committed 1
	// committed 2
	// committed 3
	// ann: open close <nil>
}
