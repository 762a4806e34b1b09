package httplimit

import (
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"testing"
)

func TestTheConnectionClosesAfterABodyThatIsTooLarge(t *testing.T) {
	const limit = 10_000
	readAll := func(r *http.Request) error { _, err := io.ReadAll(r.Body); return err }
	for name, c := range map[string]struct {
		read   func(*http.Request) error
		status int // after an error
	}{
		"ReadAll": {readAll, http.StatusRequestEntityTooLarge},
		"Copy":    {func(r *http.Request) error { _, err := io.Copy(io.Discard, r.Body); return err }, http.StatusBadRequest},
		"Decode":  {func(r *http.Request) error { return json.NewDecoder(r.Body).Decode(new(string)) }, http.StatusBadRequest},
	} {
		s := protocol(1).serve(t, &Handler{Next: http.MaxBytesHandler(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if c.read(r) != nil {
				w.WriteHeader(c.status)
			}
		}), limit)})
		for _, size := range []int{2, 512, limit, 2 * limit} {
			for _, length := range []int{size, -1} {
				req := request(t, http.MethodPost, s.URL, strings.NewReader(`"`+strings.Repeat("x", size-2)+`"`))
				req.ContentLength = int64(length)
				if closes := send(t, s.Client().Transport, req).Close; closes != (size > limit) {
					t.Errorf("%s, %d bytes, Content-Length %d: closing is %v", name, size, length, closes)
				}
			}
		}
	}
}
