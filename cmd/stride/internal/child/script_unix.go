//go:build unix

package child

import (
	"fmt"
	"os"
	"strings"
)

// firstLine returns the start of a file, as far as the kernel looks for "#!", without the LF.
func firstLine(path string) string {
	f, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer f.Close()
	buf := make([]byte, 256)
	n, _ := f.Read(buf)
	line, _, _ := strings.Cut(string(buf[:n]), "\n")
	return line
}

// isText tells a script from a program for another machine.
func isText(path string) bool { return !strings.Contains(firstLine(path), "\x00") }

// explain adds to a "not found" what is missing, if that is the interpreter of a script.
func explain(path string, err error) error {
	line, script := strings.CutPrefix(firstLine(path), "#!")
	words := strings.Fields(line)
	if !script || len(words) == 0 {
		return err
	}
	if strings.HasSuffix(line, "\r") {
		return fmt.Errorf("%w: its #! line ends in CRLF; save the script with LF line ends", err)
	}
	if _, missing := os.Stat(words[0]); missing != nil {
		return fmt.Errorf("%w: its #! line names %s", err, words[0])
	}
	return err
}
