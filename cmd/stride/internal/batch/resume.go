package batch

import (
	"errors"
	"fmt"
	"os"

	"github.com/stride-go/stride/cmd/stride/internal/output"
)

// This file keeps --resume from skipping work whose result is not there.

func (p *plan) checkCommand() error {
	if p.Force || p.done.Command == "" || p.done.Command == p.fingerprint() {
		return nil
	}
	return fmt.Errorf("job log %s is of another command: add --force to skip its items regardless, or remove it to run them all", p.Log)
}

// checkStdout refuses a file that the shell's > has emptied of what the skipped jobs printed.
func (p *plan) checkStdout() error {
	info, err := os.Stdout.Stat()
	if p.Force || err != nil || !info.Mode().IsRegular() || info.Size() >= p.done.Printed || output.Appends(os.Stdout) {
		return nil
	}
	return errors.New(p.lacks("the output file") + " To keep output across runs, use -o FILE or >> FILE, since > empties a file")
}

func (p *plan) lacks(file string) string {
	return fmt.Sprintf("%s lacks the %d bytes that earlier runs printed: remove %s to run everything again, or add --force to do without them.",
		file, p.done.Printed, p.Log)
}

// skipNote says how many items were done already. whole is whether the input was read to its end.
func (p *plan) skipNote(whole bool) string {
	if p.done.LastSeq == 0 {
		return ""
	}
	return fmt.Sprintf("stride: skipped %s that the job log shows as done\n", countItems(p.skipped, whole))
}

func countItems(n int64, exact bool) string {
	text := fmt.Sprintf("%d items", n)
	if n == 1 {
		text = "1 item"
	}
	if !exact {
		return "at least " + text
	}
	return text
}
