package httplimit

import (
	"io"
	"net/http"
	"strings"
)

// An upload is the request's body as Next sees it.
type upload struct {
	io.ReadCloser
	w *response
}

func (u *upload) Read(p []byte) (int, error) {
	defer u.w.transfer().Add(-1)
	n, err := u.ReadCloser.Read(p)
	u.w.partRead.Store(err == nil)
	return n, err
}

// closeIfTooLarge makes the server close the connection after a body that Next has rejected. http.MaxBytesReader
// tells the server that through a method which no wrapper can pass on, so this gives it the server's own writer.
// A rejection that goes unnoticed is safe: the server reads only a little of an unread body, and then closes.
func (w *response) closeIfTooLarge(status int) {
	if status >= http.StatusBadRequest && w.partRead.Load() || status == http.StatusRequestEntityTooLarge {
		_, _ = io.Copy(io.Discard, http.MaxBytesReader(w.ResponseWriter, io.NopCloser(strings.NewReader("x")), 0))
	}
}
