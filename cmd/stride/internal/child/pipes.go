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

	ours    []*os.File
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
	if stdio[2] = stdio[1]; stderr != stdout {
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
	w, r, err := p.add(writeEnd)
	if err != nil {
		return r, err
	}
	p.feeding.Go(func() {
		defer w.Close()
		_, _ = io.Copy(w, src) // It fails only if the command has read all that it wants.
	})
	return r, nil
}

func (p *pipes) to(dst io.Writer) (end, error) {
	r, w, err := p.add(readEnd)
	if err != nil {
		return w, err
	}
	p.drains = append(p.drains, func() {
		buf := copyBuffers.Get()
		defer copyBuffers.Put(buf)
		for {
			n, err := r.Read(buf)
			if err != nil {
				return
			}
			p.writing.Add(1)
			_, err = dst.Write(buf[:n])
			if p.writing.Add(-1); err != nil {
				p.fail(err)
				return
			}
		}
	})
	return w, nil
}

// The ends of a pipe, in the system's order.
const readEnd, writeEnd = 0, 1

func (p *pipes) add(keep int) (ours *os.File, theirs end, err error) {
	if ours, theirs, err = newPipe(keep); err == nil {
		p.ours, p.theirs = append(p.ours, ours), append(p.theirs, theirs)
	}
	return ours, theirs, err
}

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
	for _, f := range p.ours {
		f.Close()
	}
}

func (p *pipes) close() {
	p.abandon()
	p.feeding.Wait()
}
