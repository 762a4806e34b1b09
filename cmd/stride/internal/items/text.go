package items

import (
	"bufio"
	"bytes"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// asText drops or obeys a byte order mark, and ends every line with LF.
func asText(r io.Reader) io.Reader { return &lineEnds{r: withoutBOM(r)} }

// withoutBOM looks at one byte first, because BOMOverride waits for three, and
// would hold back a first line such as "1\n".
func withoutBOM(r io.Reader) io.Reader {
	in := bufio.NewReader(r)
	first, err := in.Peek(1)
	switch {
	case err != nil:
		return failedReader{err}
	case first[0] < 0xef:
		return in
	}
	return transform.NewReader(in, unicode.BOMOverride(transform.Nop))
}

type failedReader struct{ err error }

func (f failedReader) Read([]byte) (int, error) { return 0, f.err }

// lineEnds turns CR and CRLF into LF, without waiting for the byte after a CR.
type lineEnds struct {
	r       io.Reader
	afterCR bool
}

func (l *lineEnds) Read(p []byte) (int, error) {
	n, err := l.r.Read(p)
	if !l.afterCR && bytes.IndexByte(p[:n], '\r') < 0 {
		return n, err
	}
	kept := p[:0]
	for _, b := range p[:n] {
		if b == '\r' {
			kept = append(kept, '\n')
		} else if b != '\n' || !l.afterCR {
			kept = append(kept, b)
		}
		l.afterCR = b == '\r'
	}
	return len(kept), err
}
