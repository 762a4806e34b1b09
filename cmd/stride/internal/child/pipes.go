package child

import (
	"context"
	"io"
	"os"
	"sync"
	"sync/atomic"

	"github.com/stride-go/stride/recycle"
)

// pipes join a command to its reader and writers.
type pipes struct {
	fail    context.CancelCauseFunc
	writing atomic.Int32 // calls of a writer that are under way

	input   *os.File // may be nil
	outputs []*os.File
	theirs  []end
	drains  []func()
	feeding sync.WaitGroup
}

var (
	copyBuffers = recycle.Pool[[]byte]{New: func() []byte { return make([]byte, 64<<10) }}
	emptyInput  = sync.OnceValues(func() (*os.File, error) { return os.Open(os.DevNull) })
)

// open returns the command's standard files.
func (p *pipes) open(stdin io.Reader, stdout, stderr io.Writer) (stdio [3]end, err error) {
	if stdio[0], err = p.from(stdin); err != nil {
		return stdio, err
	}
	if stdio[1], err = p.to(stdout); err != nil {
		return stdio, err
	}
	stdio[2] = stdio[1]
	if stderr != stdout {
		stdio[2], err = p.to(stderr)
	}
	return stdio, err
}

func (p *pipes) from(src io.Reader) (r end, err error) {
	if src == nil {
		if src, err = emptyInput(); err != nil {
			return r, err
		}
	}
	if f, ok := src.(*os.File); ok {
		return endOf(f), nil
	}
	if p.input, r, err = newPipe(writeEnd); err != nil {
		return r, err
	}
	p.theirs = append(p.theirs, r)
	p.feeding.Go(func() {
		defer p.input.Close()
		_, _ = io.Copy(p.input, src) // It fails only if the command has read all that it wants.
	})
	return r, nil
}

func (p *pipes) to(dst io.Writer) (end, error) {
	r, w, ok := usedPipe()
	if !ok {
		var err error
		if r, w, err = newPipe(readEnd); err != nil {
			return w, err
		}
	}
	p.outputs, p.theirs = append(p.outputs, r), append(p.theirs, w)
	p.drains = append(p.drains, func() {
		buf := copyBuffers.Get()
		defer copyBuffers.Put(buf)
		for {
			n, err := r.Read(buf)
			if err == io.EOF {
				return
			}
			if err == nil {
				p.writing.Add(1)
				_, err = dst.Write(buf[:n])
				p.writing.Add(-1)
			}
			if err != nil {
				p.fail(err)
				return
			}
		}
	})
	return w, nil
}

// The ends of a pipe, in the system's order.
const readEnd, writeEnd = 0, 1

// copy returns when the output is closed, or abandoned.
func (p *pipes) copy() {
	var others sync.WaitGroup
	for _, drain := range p.drains[1:] {
		others.Go(drain)
	}
	p.drains[0]()
	others.Wait()
}

func (p *pipes) closeTheirs() {
	for _, f := range p.theirs {
		f.Close()
	}
}

// abandon ends the copying, although a process that left the group may still hold a pipe.
func (p *pipes) abandon() {
	for _, f := range p.outputs {
		f.Close()
	}
}

// recycle gives up the outputs, which must have been read to their end.
func (p *pipes) recycle() {
	for _, f := range p.outputs {
		keepPipe(f)
	}
	p.outputs = nil
}

func (p *pipes) close() {
	p.abandon()
	if p.input != nil {
		p.input.Close()
		p.feeding.Wait()
	}
}
