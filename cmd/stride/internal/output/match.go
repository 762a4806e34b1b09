package output

import (
	"bytes"
	"regexp"
)

// longestMatched is how much of one line a Matcher keeps: its end.
const longestMatched = 64 << 10

// A Matcher looks for a pattern in each line that is written to it, as grep does.
type Matcher struct {
	Pattern *regexp.Regexp

	line  []byte // that has not ended
	found bool
}

func (m *Matcher) Write(p []byte) (int, error) {
	for piece := range bytes.Lines(p) {
		m.line = append(m.line[max(0, len(m.line)-longestMatched):], piece...)
		if piece[len(piece)-1] == '\n' {
			m.found, m.line = m.Found(), m.line[:0]
		}
	}
	return len(p), nil
}

// Found reports whether a line so far has matched.
func (m *Matcher) Found() bool {
	return m.found || len(m.line) > 0 && m.Pattern.Match(bytes.TrimRight(m.line, "\r\n"))
}
