package main

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"testing"
	"testing/iotest"
)

// sample returns text in which no two blocks are alike.
func sample(size int) []byte {
	var text []byte
	for i := 0; len(text) < size; i++ {
		text = fmt.Appendf(text, "%200d\n", i)
	}
	return text[:size]
}

func TestTheInputIsRestored(t *testing.T) {
	for _, size := range []int{0, 1, blockSize, 5*blockSize + 7} {
		t.Run(fmt.Sprint(size), func(t *testing.T) {
			input := sample(size)
			var packed bytes.Buffer
			if err := compress(t.Context(), &packed, iotest.HalfReader(bytes.NewReader(input))); err != nil {
				t.Fatal(err)
			}
			if packed.Len() > size/10+100 {
				t.Errorf("compressed to %d bytes", packed.Len())
			}
			zr, err := gzip.NewReader(bytes.NewReader(packed.Bytes()))
			if err != nil {
				t.Fatal(err)
			}
			if got, err := io.ReadAll(zr); err != nil || !bytes.Equal(got, input) {
				t.Errorf("compress/gzip restored %d bytes: %v", len(got), err)
			}

			gunzip := exec.Command("gzip", "-d")
			if gunzip.Err != nil {
				t.Skip(gunzip.Err)
			}
			gunzip.Stdin = &packed
			if got, err := gunzip.Output(); err != nil || !bytes.Equal(got, input) {
				t.Errorf("gzip -d restored %d bytes: %v", len(got), err)
			}
		})
	}
}

func TestTheSizeOfTheWritesChangesNothing(t *testing.T) {
	input := sample(2*blockSize + 7)
	var whole, pieces bytes.Buffer
	for out, size := range map[*bytes.Buffer]int{&whole: len(input), &pieces: 999} {
		w := newWriter(t.Context(), out)
		for p := range slices.Chunk(input, size) {
			if n, err := w.Write(p); n != len(p) || err != nil {
				t.Errorf("wrote %d of %d bytes: %v", n, len(p), err)
			}
		}
		if err := w.Close(); err != nil {
			t.Fatal(err)
		}
	}
	if !bytes.Equal(whole.Bytes(), pieces.Bytes()) {
		t.Errorf("one write gave %d bytes, and many gave %d others", whole.Len(), pieces.Len())
	}
}

func TestAnInputThatIsCutShortIsAnError(t *testing.T) {
	r := io.MultiReader(bytes.NewReader(sample(blockSize+10)), iotest.ErrReader(io.ErrUnexpectedEOF))
	if err := compress(t.Context(), io.Discard, r); !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("got %v", err)
	}
}

type zeros struct{}

func (zeros) Read(p []byte) (int, error) { clear(p); return len(p), nil }

func TestAFailedWriteStopsAnEndlessInput(t *testing.T) {
	r, w := io.Pipe()
	r.Close()
	if err := compress(t.Context(), w, zeros{}); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("got %v", err)
	}
}
