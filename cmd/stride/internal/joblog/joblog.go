// Package joblog keeps a line of JSON for each job that has ended, and reads back
// which items are done. docs/command.md defines the format.
package joblog

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"sync"
	"time"
	"unicode/utf8"
)

// version rises only if an older stride would misread a line. New fields leave it as it is.
const version = 1

// A Status is how a job ended.
type Status string

// The statuses.
const (
	Succeeded Status = "succeeded"
	Failed    Status = "failed"
	Stopped   Status = "stopped"
	Unprinted Status = "unprinted" // it succeeded, but its output was not printed

	sorted Status = "sorted" // no job: the pieces of the output file have been put in order
)

// An Entry is one line.
type Entry struct {
	key
	Exit  *int   `json:"exit,omitempty"`
	Error string `json:"error,omitempty"`
	Effect
	Start   time.Time `json:"start"`
	Seconds float64   `json:"seconds"`
	Tries   int       `json:"tries"`
}

// An Effect is what a job that succeeded ran, and where its output went. The first logs have none.
type Effect struct {
	Command string `json:"command,omitempty"` // a hash
	Printed int64  `json:"printed,omitempty"` // bytes of standard output
	Output  string `json:"output,omitempty"`  // the file of -o
	End     int64  `json:"end,omitempty"`     // its size after this job, if all jobs share it
	Place   int    `json:"place,omitempty"`   // of the first item in the list, from 1, if that file is to be in order
}

// key is the part of an entry that says which items are done.
type key struct {
	Version int      `json:"v"`
	Seq     int      `json:"seq"`
	Items   []string `json:"items"`
	Base64  bool     `json:"base64,omitempty"` // the items and Output are encoded, since JSON holds only UTF-8
	Status  Status   `json:"status"`
}

// A Log is a file that only this process has open. It is safe for concurrent use.
type Log struct {
	mu   sync.Mutex // guards the rest
	file *os.File
	err  error // of a write, which may have torn a line, so no other may follow
}

var errLocked = errors.New("another run has it open")

// Open creates a log, or with resume goes on with one, and returns what it records as done.
func Open(path string, resume bool) (_ *Log, done *Done, err error) {
	f, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o666)
	if err != nil {
		return nil, nil, named(path, err)
	}
	done, err = takeOver(f, resume)
	if err != nil {
		f.Close()
		return nil, nil, named(path, err)
	}
	return &Log{file: f}, done, nil
}

// Read returns what a log records as done, and changes nothing.
func Read(path string) (*Done, error) {
	f, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return new(Done), nil
	} else if err != nil {
		return nil, named(path, err)
	}
	defer f.Close()
	done, _, err := read(f)
	return done, named(path, err)
}

func named(path string, err error) error {
	if err == nil {
		return nil
	}
	if bad, ok := errors.AsType[*fs.PathError](err); ok {
		err = bad.Err
	}
	return fmt.Errorf("job log %s: %w", path, err)
}

// takeOver leaves f locked, and ready for a new line.
func takeOver(f *os.File, resume bool) (*Done, error) {
	info, err := f.Stat()
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular() && resume:
		return nil, errors.New("--resume needs an ordinary file")
	case !info.Mode().IsRegular():
		return new(Done), nil
	}
	if err := lock(f); err != nil {
		return nil, err
	}
	if info.Size() > 0 && !resume {
		return nil, errors.New("it is not empty: add --resume to go on with it, or remove it to start again")
	}
	done, end, err := read(f)
	if err != nil {
		return nil, err
	}
	if err := f.Truncate(end.offset); err != nil {
		return nil, err
	}
	_, err = f.Seek(end.offset, io.SeekStart)
	if err == nil && end.midLine {
		_, err = f.WriteString("\n")
	}
	return done, err
}

// Add writes an entry in one system call, so that it survives the death of the process.
func (l *Log) Add(e Entry) error {
	e.Version = version
	invalid := func(text string) bool { return !utf8.ValidString(text) }
	e.Base64 = slices.ContainsFunc(e.Items, invalid) || invalid(e.Output)
	if e.Base64 {
		e.Output = base64.StdEncoding.EncodeToString([]byte(e.Output))
		e.Items = slices.Clone(e.Items)
		for i, text := range e.Items {
			e.Items[i] = base64.StdEncoding.EncodeToString([]byte(text))
		}
	}
	var line bytes.Buffer
	enc := json.NewEncoder(&line)
	enc.SetEscapeHTML(false)
	if err := enc.Encode(e); err != nil {
		return err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.err == nil {
		_, l.err = l.file.Write(line.Bytes())
	}
	return named(l.file.Name(), l.err)
}

// AddSorted notes that the output file now has its pieces in the order of [SharedFile.Sorted].
func (l *Log) AddSorted() error {
	return l.Add(Entry{key: key{Items: []string{}, Status: sorted}, Start: time.Now().UTC().Truncate(time.Millisecond)})
}

// Close lets another run have the log.
func (l *Log) Close() error { return named(l.file.Name(), l.file.Close()) }
