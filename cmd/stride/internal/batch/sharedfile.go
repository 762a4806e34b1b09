package batch

import (
	"bufio"
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/stride-go/stride/cmd/stride/internal/joblog"
	"github.com/stride-go/stride/cmd/stride/internal/output"
)

// A sharedFile is -o without a mark: one file for the output of all jobs that succeed.
//
// A job's output is written before its line in the log, which gives the file's new size.
// So whatever lies beyond the last such size is from a job that will run again, and is cut off.
type sharedFile struct {
	path  string
	file  *os.File
	end   int64 // of the last job's output
	plain bool  // an ordinary file, and no device
	stale bool  // it holds what was there before, until a job has succeeded
}

func openSharedFile(p *plan, path string) (*sharedFile, error) {
	if err := checkNotInUse(path, p.inUse()); err != nil {
		return nil, err
	}
	s, logged := &sharedFile{path: path, plain: true}, p.done.Shared
	size := int64(0)
	info, err := os.Stat(path)
	if err == nil {
		size, s.plain = info.Size(), info.Mode().IsRegular()
	}
	continues := sameFile(path, logged.Path)
	switch {
	case !s.plain:
	case continues && size >= logged.End:
		s.end = logged.End
	case (continues || size < p.done.Printed) && !p.Force:
		return nil, errors.New(p.lacks(path))
	case p.done.Printed > 0 || p.done.Unknown: // Earlier runs may have filled it with >>.
		s.end = size
	default:
		s.stale = true
	}
	if continues && logged.Sorting {
		if err := s.finishSort(); err != nil {
			return nil, err
		}
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return nil, err
	}
	if s.file, err = os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o666); err != nil {
		return nil, err
	}
	if s.stale {
		return s, nil
	}
	return s, s.cut()
}

func sameFile(a, b string) bool {
	x, xErr := os.Stat(a)
	y, yErr := os.Stat(b)
	return xErr == nil && yErr == nil && os.SameFile(x, y)
}

// cut drops what lies beyond the last job's output.
func (s *sharedFile) cut() error {
	s.stale = false
	if !s.plain {
		return nil
	}
	if err := s.file.Truncate(s.end); err != nil {
		return err
	}
	_, err := s.file.Seek(s.end, io.SeekStart)
	return err
}

func (s *sharedFile) Write(p []byte) (int, error) {
	if s.stale {
		if err := s.cut(); err != nil {
			return 0, err
		}
	}
	return s.file.Write(p)
}

// close leaves only whole output in the file. If no job printed, the file is emptied only if replace is set.
func (s *sharedFile) close(replace bool) (err error) {
	if replace || !s.stale {
		err = s.cut()
	}
	return cmp.Or(err, s.file.Close())
}

// sort puts the file in the order of the list, which it leaves when an item succeeds only in a later run.
// It writes a draft, notes that in the log, and renames the draft. After a crash the next run does the last step.
func (s *sharedFile) sort(p *plan) error {
	done, err := joblog.Read(p.Log)
	if err != nil {
		return err
	}
	pieces := done.Shared.Sorted()
	if slices.Equal(pieces, done.Shared.Pieces) || !sameFile(s.path, done.Shared.Path) || done.Shared.End != s.end {
		return nil
	}
	path, err := filepath.EvalSymlinks(s.path)
	if err != nil {
		return err
	}
	draft, err := output.NewDraft(path)
	if err != nil {
		return err
	}
	before := joblog.Piece{Size: done.Shared.Pieces[0].Offset}
	err = cmp.Or(copyPieces(draft, path, append([]joblog.Piece{before}, pieces...)), draft.Sync(), draft.Close())
	if err != nil {
		draft.Discard()
		return err
	}
	if err := p.log.AddSorted(); err != nil {
		return err
	}
	return s.finishSort()
}

func (s *sharedFile) finishSort() error {
	path, err := filepath.EvalSymlinks(s.path)
	if err == nil {
		err = os.Rename(output.DraftPath(path), path)
	}
	if errors.Is(err, fs.ErrNotExist) { // It was done.
		return nil
	}
	return err
}

func copyPieces(w io.Writer, path string, pieces []joblog.Piece) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	out := bufio.NewWriter(struct{ io.Writer }{w}) // without its ReadFrom, which would write each piece alone
	for _, piece := range pieces {
		if _, err := io.CopyN(out, io.NewSectionReader(f, piece.Offset, piece.Size), piece.Size); err != nil {
			return err
		}
	}
	return out.Flush()
}
