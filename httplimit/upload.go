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
	u.w.cutShort.Store(err == nil && n == len(p) && n < cap(p))
	return n, err
}

// closeIfTooLarge makes the server close the connection after a body that http.MaxBytesReader
// has refused. That tells the server through a method that no wrapper can pass on. So this
// goes by its traces: a last read that filled a shortened buffer, or the status 413.
func (w *response) closeIfTooLarge(status int) {
	if w.cutShort.Load() || status == http.StatusRequestEntityTooLarge {
		_, _ = io.Copy(io.Discard, http.MaxBytesReader(w.ResponseWriter, io.NopCloser(strings.NewReader("x")), 0))
	}
}
