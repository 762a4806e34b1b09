// Gzip compresses standard input to standard output on every core, in bounded
// memory. Each block becomes a gzip member of its own, and gzip -d joins them.
//
//	go run ./examples/gzip <FILE >FILE.gz
package main

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"os"

	"github.com/stride-go/stride"
	"github.com/stride-go/stride/recycle"
)

// blockSize is large beside gzip's 32 KiB window, so splitting costs little compression.
const blockSize = 1 << 20

var (
	buffers = recycle.Pool[*bytes.Buffer]{New: newBuffer}
	writers = recycle.Pool[*gzip.Writer]{New: func() *gzip.Writer { return gzip.NewWriter(nil) }}
)

func newBuffer() *bytes.Buffer { return bytes.NewBuffer(make([]byte, 0, blockSize)) }

func emptyBuffer() *bytes.Buffer {
	b := buffers.Get()
	b.Reset()
	return b
}

func main() {
	if len(os.Args) > 1 {
		fmt.Fprintln(os.Stderr, "usage: gzip <FILE >FILE.gz")
		os.Exit(2)
	}
	if err := compress(context.Background(), os.Stdout, os.Stdin); err != nil {
		fmt.Fprintln(os.Stderr, "gzip:", err)
		os.Exit(1)
	}
}

func compress(ctx context.Context, w io.Writer, r io.Reader) error {
	zw := newWriter(ctx, w)
	_, err := io.Copy(zw, r)
	return cmp.Or(err, zw.Close())
}

// A writer is an io.WriteCloser that compresses its blocks side by side.
type writer struct {
	sink  *stride.Sink[*bytes.Buffer]
	block *bytes.Buffer // not yet full
}

func newWriter(ctx context.Context, w io.Writer) *writer {
	emit := func(member *bytes.Buffer) error {
		defer buffers.Put(member)
		_, err := member.WriteTo(w)
		return err
	}
	return &writer{stride.NewSink(ctx, compressBlock, emit), emptyBuffer()}
}

func (w *writer) Write(p []byte) (n int, err error) {
	for n < len(p) && err == nil {
		part := p[n:min(len(p), n+blockSize-w.block.Len())]
		w.block.Write(part)
		n += len(part)
		if w.block.Len() == blockSize {
			err = w.send()
		}
	}
	return n, err
}

// Close sends the last block, which may be empty: even an empty input needs one member.
func (w *writer) Close() error { return cmp.Or(w.send(), w.sink.Close()) }

// send gives the block away, and waits if too many are in the sink.
func (w *writer) send() error {
	block := w.block
	w.block = emptyBuffer()
	return w.sink.Send(block)
}

func compressBlock(_ context.Context, block *bytes.Buffer) (*bytes.Buffer, error) {
	defer buffers.Put(block)
	zw := writers.Get()
	defer writers.Put(zw)

	member := emptyBuffer()
	zw.Reset(member)
	if _, err := block.WriteTo(zw); err != nil {
		return nil, err
	}
	return member, zw.Close()
}
