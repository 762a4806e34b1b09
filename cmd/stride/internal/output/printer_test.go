package output

import (
	"bytes"
	"errors"
	"io"
	"strings"
	"testing"
)

func write(t *testing.T, w io.Writer, text string) {
	t.Helper()
	if _, err := io.WriteString(w, text); err != nil {
		t.Fatal(err)
	}
}

func finish(t *testing.T, c *Capture) {
	t.Helper()
	if err := errors.Join(c.End(), c.Print("")); err != nil {
		t.Fatal(err)
	}
}

var largeA, largeB = strings.Repeat("a", 3*inMemory), strings.Repeat("b", 3*inMemory)

func TestOneLargeOutputFlowsWhileOthersGoToDisk(t *testing.T) {
	var out bytes.Buffer
	p := &Printer{Stdout: &out, Stderr: &out, Alone: func() bool { return true }}
	a, b := p.Capture(1, ""), p.Capture(0, "")
	write(t, a.Stderr, "A")
	write(t, b.Stdout, "B")
	write(t, a.Stdout, largeA)
	write(t, b.Stdout, largeB)
	write(t, b.Stdout, "!")
	if out.String() != "A"+largeA || len(b.out.held.tail) > inMemory {
		t.Fatalf("%d bytes are printed and %d in memory", out.Len(), len(b.out.held.tail))
	}
	finish(t, a)
	finish(t, b)
	if out.String() != "A"+largeA+"B"+largeB+"!" {
		t.Error("the output is mixed")
	}
}

func TestOrderedOutputFlowsOnlyInItsTurn(t *testing.T) {
	var out bytes.Buffer
	p := &Printer{Stdout: &out, Stderr: io.Discard, Ordered: true}
	a, b := p.Capture(0, ""), p.Capture(1, "")
	write(t, b.Stdout, largeB)
	write(t, a.Stdout, "A")
	finish(t, a)
	write(t, b.Stdout, "!")
	if out.String() != "A"+largeB+"!" {
		t.Errorf("got %d bytes, %.5q...", out.Len(), &out)
	}
	finish(t, b)
}

func TestRevocableOutputIsNeverPrintedEarly(t *testing.T) {
	var out bytes.Buffer
	c := (&Printer{Stdout: &out, Stderr: &out, Ordered: true, Revocable: true}).Capture(0, "")
	write(t, c.Stdout, largeA)
	c.Discard()
	finish(t, c)
	if out.Len() > 0 {
		t.Errorf("%d bytes were printed", out.Len())
	}
}

func TestTailKeepsWholeLastLines(t *testing.T) {
	var tail Tail
	write(t, &tail, strings.Repeat("early\n", 2000))
	write(t, &tail, "last\n")
	if got := tail.String(); len(got) > tailSize+4 || !strings.HasPrefix(got, "...\nearly\n") || !strings.HasSuffix(got, "early\nlast") {
		t.Errorf("got %q", got)
	}
	write(t, &tail, "\x00")
	if tail.String() != "" {
		t.Error("binary output is shown")
	}
}

func TestLinesWaitForTheirEndAndTheirTurn(t *testing.T) {
	var out bytes.Buffer
	p := &Printer{Stdout: &out, Stderr: &out, Ordered: true, ByLine: true}
	a, b := p.Capture(0, "a\t"), p.Capture(1, "b\t")
	write(t, b.Stdout, "1\n"+largeB)
	write(t, a.Stdout, "1\n2")
	if out.String() != "a\t1\n" {
		t.Fatalf("got %.40q", &out)
	}
	finish(t, a)
	if out.String() != "a\t1\na\t2\nb\t1\n" {
		t.Fatalf("got %.40q", &out)
	}
	finish(t, b)
	if !strings.HasSuffix(out.String(), "1\nb\t"+largeB+"\n") {
		t.Errorf("got %d bytes", out.Len())
	}
}

func TestTheStoreGrowsOnlyToWhatIsHeldAtOnce(t *testing.T) {
	p := &Printer{Stdout: io.Discard, Stderr: io.Discard}
	for i := range 10 {
		c := p.Capture(i, "")
		write(t, c.Stdout, largeA)
		finish(t, c)
	}
	if p.store.size == 0 || p.store.size > int64(len(largeA)) {
		t.Errorf("the store has %d bytes", p.store.size)
	}
}
