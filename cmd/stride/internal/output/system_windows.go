package output

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/windows"
)

// OnClosed does nothing on Windows, where only a write shows that a pipe is closed.
func OnClosed(*os.File, func()) {}

// Appends is false on Windows, where >> leaves no trace on the file's handle.
func Appends(*os.File) bool { return false }

func isClosed(err error) bool {
	return errors.Is(err, windows.ERROR_BROKEN_PIPE) || errors.Is(err, windows.ERROR_NO_DATA)
}

// sameFile is false for pipes and consoles, which have no identity on Windows.
func sameFile(a, b fs.FileInfo) bool { return a.Mode().IsRegular() && os.SameFile(a, b) }

func namelessFile() (*os.File, error) {
	name := filepath.Join(os.TempDir(), "stride-"+rand.Text())
	return os.OpenFile(name, os.O_RDWR|os.O_CREATE|os.O_EXCL|windows.O_FILE_FLAG_DELETE_ON_CLOSE, 0o600)
}
