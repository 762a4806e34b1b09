package batch

import (
	"fmt"
	"sync"
	"time"

	"github.com/stride-go/stride/cmd/stride/internal/items"
	"github.com/stride-go/stride/cmd/stride/internal/joblog"
	"github.com/stride-go/stride/cmd/stride/internal/output"
)

// A job is one command line, with what became of its latest try.
// The library passes it from one goroutine to the next.
type job struct {
	index int // among the jobs of this run, from 0
	seq   int // what {#} stands for
	first items.Item
	count int      // of items
	texts []string // of the items, if there is a log
	args  []string
	input string // a block
	host  string
	file  string // for its output, if it has its own
	flaw  error  // why it fails without running

	admitted bool // by the governor, and not begun
	tries    int
	failures int       // tries that failed, other than by a refusal
	began    time.Time // the latest try
	took     time.Duration
	exit     *int
	err      error
	refused  bool // err is a refusal
	output   *output.Capture
	status   joblog.Status // "" until it has ended
	failing  sync.Once
	logged   bool
}

// String shows enough of the job to tell it, and none of it raw on a terminal.
func (j *job) String() string {
	const shown = 200
	name := j.first.Place()
	if text := []rune(j.first.Text); len(text) > shown {
		name += fmt.Sprintf(": %q...", string(text[:shown]))
	} else if len(text) > 0 {
		name += fmt.Sprintf(": %q", j.first.Text)
	}
	if j.count > 1 {
		name += fmt.Sprintf(" and %d more", j.count-1)
	}
	return name
}

// failure says why the job failed.
func (j *job) failure() string {
	switch {
	case j.refused:
		return "still busy after every try: " + j.err.Error()
	case j.tries > 1:
		return fmt.Sprintf("gave up after %d tries: %v", j.tries, j.err)
	}
	return j.err.Error()
}
