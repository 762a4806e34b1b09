package downstream

import (
	"context"
	"fmt"
	"go/parser"
	"go/token"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"
	"testing"
	"time"

	"golang.org/x/time/rate"

	"github.com/stride-go/stride/bench/internal/nginx"
)

// nginx can cap only each connection, so the link that they share is in the client's dialer.
const (
	linkSpeed = 50 << 20 // bytes a second
	roundTrip = 10 * time.Millisecond
	segment   = 32 << 10
)

// A linked connection shares a link with others.
type linked struct {
	net.Conn
	link *rate.Limiter
}

func (c linked) Write(p []byte) (int, error) {
	time.Sleep(roundTrip)
	return c.Conn.Write(p)
}

func (c linked) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p[:min(len(p), segment)])
	time.Sleep(c.link.ReserveN(time.Now(), n).Delay())
	return n, err
}

// download fetches Go's source tree from nginx, in directory order. The given share of
// the files is there already, and is only looked up.
func download(done float64) func(*testing.B) (int, func(int) error) {
	return func(b *testing.B) (int, func(int) error) {
		root, paths := goTree(b, "")
		s := nginx.Start(b, fmt.Sprintf("server { listen $ADDR; root %q; }", root))
		link := rate.NewLimiter(linkSpeed, 4*segment)
		client := &http.Client{Transport: &http.Transport{
			MaxIdleConnsPerHost: ceiling,
			DialContext: func(ctx context.Context, network, addr string) (net.Conn, error) {
				conn, err := new(net.Dialer).DialContext(ctx, network, addr)
				return linked{conn, link}, err
			},
		}}
		b.Cleanup(client.CloseIdleConnections)
		return len(paths), func(i int) error {
			if i < int(done*float64(len(paths))) {
				_, err := os.Stat(paths[i])
				return err
			}
			return get(client, s.URL+(&url.URL{Path: strings.TrimPrefix(paths[i], root)}).EscapedPath())
		}
	}
}

// parse reads and parses every Go file of the tree.
func parse(b *testing.B) (int, func(int) error) {
	_, paths := goTree(b, ".go")
	return len(paths), func(i int) error {
		src, err := os.ReadFile(paths[i])
		_, _ = parser.ParseFile(token.NewFileSet(), paths[i], src, parser.ParseComments) // Some test data is no valid Go.
		return err
	}
}
