//go:build unix

package items

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stride-go/stride"
	"github.com/stride-go/stride/bench/internal/turns"
	"github.com/stride-go/stride/bench/internal/usage"
)

type page struct{ host, n int32 }

var perHost = stride.PerKey(func(p page) int32 { return p.host }, stride.Bounds{})

// A web is hosts with the same number of pages each.
type web struct {
	hosts, pages int
	sick         bool // whether the sick hosts take part
}

// Of 200 hosts two are slow, one refuses everything and one never answers.
func isSick(host int32) bool { return host%50 == 25 }

func fetch(ctx context.Context, p page) error {
	switch p.host % 200 {
	case 25, 125:
		time.Sleep(time.Second)
	case 75:
		return stride.Overloaded(errors.New("refused"), 0)
	case 175:
		<-ctx.Done()
		return ctx.Err()
	default:
		time.Sleep(10 * time.Millisecond)
	}
	return nil
}

// crawl returns the number of healthy pages, and the virtual time until the last was fetched.
func (w web) crawl(t *testing.T, call string) (healthy int64, took time.Duration) {
	var items []page // for Walk, only the first page of each host
	for host := range int32(w.hosts) {
		if !isSick(host) {
			healthy += int64(w.pages)
		} else if !w.sick {
			continue
		}
		for n := int32(0); n == 0 || call == "Each" && n < int32(w.pages); n++ {
			items = append(items, page{host, n})
		}
	}
	synctest.Test(t, func(t *testing.T) {
		ctx, stop := context.WithCancel(t.Context())
		defer stop()
		var fetched atomic.Int64
		start := time.Now()
		visit := func(ctx context.Context, p page) error {
			err := fetch(ctx, p)
			if !isSick(p.host) && fetched.Add(1) == healthy {
				took = time.Since(start)
				stop()
			}
			return err
		}
		opts := []stride.Option{perHost, stride.Timeout(5 * time.Second), stride.KeepGoing()}
		var err error
		if call == "Each" {
			err = stride.Each(ctx, items, visit, opts...)
		} else {
			err = stride.Walk(ctx, items, func(ctx context.Context, p page, add func(page)) error {
				err := visit(ctx, p)
				for n := int32(1); p.n == 0 && !isSick(p.host) && n < int32(w.pages); n++ {
					add(page{p.host, n})
					if w.sick && isSick(p.host+1) { // A dead host cannot name its own pages.
						add(page{p.host + 1, n})
					}
				}
				return err
			}, opts...)
		}
		if fetched.Load() != healthy {
			t.Errorf("fetched %d of %d healthy pages: %v", fetched.Load(), healthy, err)
		}
	})
	return healthy, took
}

func TestPerKey(t *testing.T) {
	hosts := max(scaled(10_000), 200)
	for _, call := range []string{"Each", "Walk"} {
		t.Run(call, func(t *testing.T) {
			for _, w := range turns.Order([]web{{100, hosts / 10, false}, {hosts, 100, false}, {hosts, 100, true}}) {
				var pages int64
				var took time.Duration
				spent := measure(func() { pages, took = w.crawl(t, call) })
				report(fmt.Sprintf("PerKey/call=%s/keys=%d/sick=%t", call, w.hosts, w.sick),
					float64(pages)/took.Seconds(), "healthy/s", spent.cpu/pages, "cpu-ns/item")
			}
		})
	}
}

func TestIdleKeys(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const pages = 10
		hosts, root := int32(scaled(10_000)), page{host: -1}
		var fetched atomic.Int32
		err := stride.Walk(t.Context(), []page{root}, func(_ context.Context, p page, add func(page)) error {
			if p != root {
				time.Sleep(10 * time.Millisecond)
				fetched.Add(1)
				return nil
			}
			before := usage.LiveBytes()
			for i := range hosts * pages {
				add(page{i / pages, i % pages})
			}
			time.Sleep(time.Minute) // Keys are remembered for 90 seconds.
			if n := fetched.Load(); n != hosts*pages {
				return fmt.Errorf("the keys are not idle: fetched %d of %d pages", n, hosts*pages)
			}
			report("Idle", (usage.LiveBytes()-before)/int64(hosts), "B/key")
			return nil
		}, perHost)
		if err != nil {
			t.Error(err)
		}
	})
}
