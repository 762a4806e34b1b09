package output

import (
	"bytes"
	"cmp"
	"io"
	"sync"
	"sync/atomic"
)

// endless is how much output is held for a job before it prints at the cost of holding up others.
const endless = 64 << 20

// A Printer prints the output of each job in one piece, or line by line.
//
// Output is held until its job has ended. But a job that prints more than fits in memory
// takes the floor and prints as it runs, if no other could print before it anyway. So does one
// whose output seems endless, so that it reaches its reader and is not piled up on disk.
type Printer struct {
	Stdout, Stderr io.Writer
	Ordered        bool        // Print is called in order of index
	Revocable      bool        // output may be discarded, so no job takes the floor
	ByLine         bool        // whole lines are printed as they come, in the job's turn if Ordered
	Alone          func() bool // reports whether no job can end before the one that runs; may be nil

	floor   sync.Mutex // held by whoever prints
	printed atomic.Int64
	store   store
	waiting sync.Map // if Ordered and ByLine: by index, the captures that have not ended
}

// A Capture is the output of one job.
type Capture struct {
	// Stdout and Stderr are equal if the printer's are.
	Stdout, Stderr io.Writer

	printer *Printer
	index   int
	tag     string

	mu       sync.Mutex // guards the rest
	out, err captured
	live     bool // it has the floor
}

// Capture returns the writers for the job at the given position in the input.
// A tag that is not empty goes before each line.
func (p *Printer) Capture(index int, tag string) *Capture {
	c := &Capture{printer: p, index: index, tag: tag}
	empty := spool{store: &p.store}
	c.out = captured{c: c, dst: p.Stdout, held: empty, partial: empty}
	c.err = captured{c: c, dst: p.Stderr, held: empty, partial: empty}
	c.Stdout, c.Stderr = &c.out, &c.out
	if p.Stderr != p.Stdout {
		c.Stderr = &c.err
	}
	if p.Ordered && p.ByLine {
		p.waiting.Store(index, c)
	}
	return c
}

// captured is one stream of a job.
type captured struct {
	c       *Capture
	dst     io.Writer
	held    spool
	partial spool // if ByLine: a line that has not ended
	midLine bool
	size    int64 // of all that it has taken
}

func (w *captured) Write(b []byte) (n int, err error) {
	w.c.mu.Lock()
	defer w.c.mu.Unlock()
	if w.c.tag == "" {
		return len(b), w.take(b)
	}
	var tagged []byte
	for line := range bytes.Lines(b) {
		if !w.midLine {
			tagged = append(tagged, w.c.tag...)
		}
		tagged, w.midLine = append(tagged, line...), line[len(line)-1] != '\n'
		n += len(line)
		if len(tagged) >= inMemory || n == len(b) {
			if err := w.take(tagged); err != nil {
				return 0, err
			}
			tagged = tagged[:0]
		}
	}
	return n, nil
}

func (w *captured) take(b []byte) (err error) {
	c, p := w.c, w.c.printer
	w.midLine = b[len(b)-1] != '\n'
	w.size += int64(len(b))
	if p.ByLine {
		return w.takeLines(b)
	}
	if size := w.held.size() + int64(len(b)); !c.live && size > inMemory && c.mayPrintEarly(size) && p.floor.TryLock() {
		c.live = true
		if err := c.flush(); err != nil {
			return err
		}
	}
	if c.live {
		_, err = w.dst.Write(b)
	} else {
		_, err = w.held.Write(b)
	}
	return err
}

func (w *captured) takeLines(b []byte) error {
	whole := bytes.LastIndexByte(b, '\n') + 1
	if whole > 0 {
		if err := w.partial.flush(&w.held); err != nil {
			return err
		}
		if _, err := w.held.Write(b[:whole]); err != nil {
			return err
		}
	}
	if _, err := w.partial.Write(b[whole:]); err != nil || whole == 0 || !w.c.inTurn() {
		return err
	}
	return w.c.print("")
}

func (c *Capture) inTurn() bool {
	return !c.printer.Ordered || c.printer.printed.Load() == int64(c.index)
}

func (c *Capture) mayPrintEarly(size int64) bool {
	p := c.printer
	return !p.Revocable && c.inTurn() && (p.Ordered || size > endless || p.Alone != nil && p.Alone())
}

func (c *Capture) flush() error {
	return cmp.Or(c.out.held.flush(c.out.dst), c.err.held.flush(c.err.dst))
}

// End must be called when the job has ended. With a tag or by line it ends an
// unfinished line, which would otherwise run into another job's.
func (c *Capture) End() (err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	p := c.printer
	for _, w := range [...]*captured{&c.out, &c.err} {
		if w.midLine && (c.tag != "" || p.ByLine) {
			err = cmp.Or(err, w.take([]byte{'\n'}))
		}
	}
	if p.Ordered && p.ByLine {
		p.waiting.Delete(c.index)
	}
	if c.live {
		c.live = false
		p.floor.Unlock()
	}
	return err
}

// Holds reports whether any output waits to be printed.
func (c *Capture) Holds() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.holds()
}

func (c *Capture) holds() bool { return c.out.held.size()+c.err.held.size() > 0 }

// Size is the bytes that the job has for standard output, printed or not.
func (c *Capture) Size() int64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.out.size
}

// DiscardStdout drops what is held for standard output.
func (c *Capture) DiscardStdout() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.out.held.discard()
}

// Discard drops what is held.
func (c *Capture) Discard() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.out.held.discard()
	c.err.held.discard()
}

// Print waits for the floor, and prints what is held and then a note on standard error.
// Then it is the next job's turn.
func (c *Capture) Print(note string) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := c.print(note); err != nil {
		return err
	}
	if next, ok := c.printer.waiting.Load(int(c.printer.printed.Add(1))); ok {
		next := next.(*Capture)
		next.mu.Lock()
		defer next.mu.Unlock()
		return next.print("")
	}
	return nil
}

func (c *Capture) print(note string) error {
	if note == "" && !c.holds() {
		return nil
	}
	c.printer.floor.Lock()
	defer c.printer.floor.Unlock()
	if err := c.flush(); err != nil || note == "" {
		return err
	}
	_, err := io.WriteString(c.printer.Stderr, note)
	return err
}
