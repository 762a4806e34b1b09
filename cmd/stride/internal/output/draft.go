package output

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
)

// A Draft is a file that gets its name only when it is whole.
type Draft struct {
	*os.File
	path string
	old  fs.FileInfo // of what was at path; may be nil
}

// DraftPath is where the draft of a file lies. It is always the same, so that
// a draft that kill -9 has left goes when the work is done again.
func DraftPath(path string) string {
	sum := sha256.Sum256([]byte(filepath.Base(path)))
	return filepath.Join(filepath.Dir(path), fmt.Sprintf(".stride-%x.part", sum[:8]))
}

// folders are those that were made for drafts. The lock keeps one from being removed as a draft enters it.
var folders = struct {
	sync.Mutex
	made map[string]bool
}{made: map[string]bool{}}

// NewDraft begins a file, with its folders. A file that is there stays until Commit, and passes on its permissions.
func NewDraft(path string) (*Draft, error) {
	old, err := os.Lstat(path)
	if err == nil && !old.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is there already, and is not an ordinary file", path)
	}
	folders.Lock()
	defer folders.Unlock()
	for dir := filepath.Dir(path); isMissing(dir) && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		folders.made[dir] = true
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return nil, err
	}
	_ = os.Remove(DraftPath(path)) // If one is there and stays, OpenFile says so.
	f, err := os.OpenFile(DraftPath(path), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return nil, err
	}
	if old != nil {
		_ = f.Chmod(old.Mode().Perm()) // Some file systems have no permissions.
	}
	return &Draft{f, path, old}, nil
}

func isMissing(path string) bool {
	_, err := os.Lstat(path)
	return errors.Is(err, fs.ErrNotExist)
}

// Commit gives the file its name. It refuses if the file of that name has changed since NewDraft:
// the job has then put its result there itself, and the draft is probably empty.
func (d *Draft) Commit() error {
	if err := d.Close(); err != nil {
		return err
	}
	if now, _ := os.Lstat(d.path); !unchanged(d.old, now) {
		return fmt.Errorf("%s was changed while the job ran, so -o leaves it alone: -o is for a command that prints its result", d.path)
	}
	return os.Rename(d.Name(), d.path)
}

func unchanged(old, now fs.FileInfo) bool {
	if old == nil || now == nil {
		return old == nil && now == nil
	}
	return os.SameFile(old, now) && old.Size() == now.Size() && old.ModTime().Equal(now.ModTime())
}

// Discard removes a draft that was not committed, and the folders that only it needed.
func (d *Draft) Discard() {
	d.Close()
	folders.Lock()
	defer folders.Unlock()
	os.Remove(d.Name())
	for dir := filepath.Dir(d.path); folders.made[dir] && os.Remove(dir) == nil; dir = filepath.Dir(dir) {
		delete(folders.made, dir)
	}
}
