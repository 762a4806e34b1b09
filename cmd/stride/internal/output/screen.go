// Package output keeps the output of concurrent jobs apart, and a line of
// progress out of their way.
package output

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"
)

// ErrClosed means that nobody reads the output any more.
var ErrClosed = errors.New("the output is closed")

// redrawEvery is also how long a command runs before it shows any progress.
const redrawEvery = 200 * time.Millisecond

// A Screen is standard output and standard error. It is safe for concurrent use.
type Screen struct {
	// Stdout and Stderr are equal if they lead to the same place. A write to a reader,
	// who may have stalled, gives up when the screen's context is done.
	Stdout, Stderr io.Writer

	ctx    context.Context
	stderr *os.File

	mu      sync.Mutex // guards the rest, and is held during a write
	shown   int        // width of the progress line
	midLine bool       // output has left the cursor within a line
}

// NewScreen returns a screen that works until ctx is done.
func NewScreen(ctx context.Context, stdout, stderr *os.File) *Screen {
	s := &Screen{ctx: ctx, stderr: stderr}
	outInfo, outErr := stdout.Stat()
	errInfo, errErr := stderr.Stat()
	s.Stderr = &stream{s, stderr, true, errErr == nil && prompt(errInfo, stderr)}
	if outErr == nil && errErr == nil && sameFile(outInfo, errInfo) {
		s.Stdout = s.Stderr
	} else {
		s.Stdout = &stream{s, stdout, IsTerminal(stdout), outErr == nil && prompt(outInfo, stdout)}
	}
	return s
}

// lastWords is how long output may take after an interrupt.
const lastWords = time.Second

// NewPatientScreen returns a screen that works for a little longer than ctx, or from now if that is done.
func NewPatientScreen(ctx context.Context, stdout, stderr *os.File) *Screen {
	writing, giveUp := context.WithCancelCause(context.Background())
	context.AfterFunc(ctx, func() { time.AfterFunc(lastWords, func() { giveUp(context.Cause(ctx)) }) })
	return NewScreen(writing, stdout, stderr)
}

// IsTerminal reports whether a person is at the other end of f.
func IsTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

func prompt(info fs.FileInfo, f *os.File) bool {
	return info.Mode().IsRegular() || info.Mode()&fs.ModeCharDevice != 0 && !IsTerminal(f)
}

type stream struct {
	*Screen
	file    *os.File
	visible bool // shares the terminal with the progress line, if there is one
	prompt  bool // it has no reader that could stall
}

func (s *stream) Write(p []byte) (int, error) {
	if len(p) == 0 {
		return 0, nil
	}
	if s.prompt && s.mu.TryLock() {
		defer s.mu.Unlock()
		return len(p), s.write(p)
	}
	if s.ctx.Err() != nil {
		return 0, context.Cause(s.ctx)
	}
	written := make(chan error, 1)
	own := buffers.Get(len(p)) // The write may outlive this call.
	copy(own, p)
	go func() {
		defer buffers.Put(own)
		s.mu.Lock()
		defer s.mu.Unlock()
		written <- s.write(own)
	}()
	select {
	case err := <-written:
		if err != nil {
			return 0, err
		}
		return len(p), nil
	case <-s.ctx.Done():
		return 0, context.Cause(s.ctx)
	}
}

func (s *stream) write(p []byte) error {
	// What goes down a pipe often comes out on the terminal too.
	s.draw("")
	if s.visible {
		s.midLine = p[len(p)-1] != '\n'
	}
	_, err := s.file.Write(p)
	if isClosed(err) {
		return ErrClosed
	}
	return err
}

// Progress keeps line's text on standard error, if that is a terminal, until stop is called.
func (s *Screen) Progress(line func() string) (stop func()) {
	if !IsTerminal(s.stderr) {
		return func() {}
	}
	show := func(text string) {
		// A stalled write holds the lock, and has wiped the line.
		if s.mu.TryLock() {
			defer s.mu.Unlock()
			s.draw(text)
		}
	}
	quit := make(chan struct{})
	var drawing sync.WaitGroup
	drawing.Go(func() {
		for tick := time.Tick(redrawEvery); ; {
			select {
			case <-tick:
				show(line())
			case <-quit:
				show("")
				return
			}
		}
	})
	return func() {
		close(quit)
		drawing.Wait()
	}
}

// draw replaces the progress line. It needs no escape sequence, so any terminal will do.
func (s *Screen) draw(text string) {
	if s.midLine || text == "" && s.shown == 0 {
		return
	}
	line := []rune(text)
	width, _, err := term.GetSize(int(s.stderr.Fd()))
	if err != nil || width < 2 {
		width = 80
	}
	line = line[:min(len(line), width-1)]
	// Two more cover the ^C that the terminal echoes.
	wipe := strings.Repeat(" ", max(min(s.shown+2, width-1)-len(line), 0))
	_, _ = s.stderr.WriteString("\r" + string(line) + wipe + "\r")
	s.shown = len(line)
}
