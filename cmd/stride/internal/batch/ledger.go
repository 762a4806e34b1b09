package batch

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/stride-go/stride"
	"github.com/stride-go/stride/cmd/stride/internal/joblog"
)

// A ledger sees to it that each job that began is printed or named, logged and counted.
type ledger struct {
	*Options
	log *joblog.Log // may be nil

	made       atomic.Int64 // jobs that the source has given
	inputEnded atomic.Bool
	total      atomic.Int64 // items to do; 0 if unknown
	broken     atomic.Bool  // the output or the log could not be written

	mu                           sync.Mutex   // guards the rest
	open                         map[int]*job // begun and not settled, by index
	settled                      int
	succeeded, failed, unprinted int
	itemsDone                    int
	unsaid                       []string // what the summary must tell about single jobs
}

func (l *ledger) enter(j *job) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.open == nil {
		l.open = map[int]*job{}
	}
	l.open[j.index] = j
}

// alone reports whether one job is open, and no other can begin before it ends.
func (l *ledger) alone() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return len(l.open) == 1 && (l.Jobs.Max == 1 || l.inputEnded.Load() && l.made.Load() == int64(l.settled+1))
}

// succeed leaves a job with output out of the log until that is printed, or resuming would lose it.
func (l *ledger) succeed(j *job) error {
	if l.end(j, joblog.Succeeded, &l.succeeded); l.log == nil || j.output.Holds() {
		return nil
	}
	return l.record(j)
}

// fail may be called more than once, and from two goroutines.
func (l *ledger) fail(j *job) (err error) {
	j.failing.Do(func() {
		l.end(j, joblog.Failed, &l.failed)
		err = l.record(j)
	})
	return err
}

func (l *ledger) end(j *job, status joblog.Status, count *int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	j.status, j.args, j.input = status, nil, ""
	*count++
	l.itemsDone += j.count
}

// settle is the last that happens to a job. It prints the output if show is set.
func (l *ledger) settle(j *job, show bool) (err error) {
	note := ""
	switch j.status {
	case "":
		j.status, show, note = joblog.Stopped, false, fmt.Sprintf("stride: %v: stopped\n", j)
	case joblog.Failed:
		note = fmt.Sprintf("stride: %v: %s\n", j, l.failure(j))
	}
	lost := j.output.Holds()
	if show {
		if err = j.output.Print(note); err == nil {
			lost, note = false, ""
		}
	}
	j.output.Discard()

	l.mu.Lock()
	delete(l.open, j.index)
	if l.settled++; note != "" {
		l.unsaid = append(l.unsaid, note)
	}
	if lost && j.status == joblog.Succeeded {
		if j.status = joblog.Unprinted; !l.KeepOrder {
			l.succeeded, l.unprinted = l.succeeded-1, l.unprinted+1
		}
	}
	l.mu.Unlock()
	return cmp.Or(l.record(j), err)
}

func (l *ledger) failure(j *job) string {
	switch {
	case l.busy(j):
		return "still busy after every try: " + j.err.Error()
	case j.tries > 1:
		return fmt.Sprintf("gave up after %d tries: %v", j.tries, j.err)
	}
	return j.err.Error()
}

// record writes j to the log, once.
func (l *ledger) record(j *job) error {
	if l.log == nil || j.logged {
		return nil
	}
	j.logged = true
	e := joblog.Entry{Exit: j.exit, Start: j.began.UTC().Truncate(time.Millisecond), Seconds: float64(j.took.Milliseconds()) / 1000, Tries: j.tries}
	if e.Seq, e.Items, e.Status = j.seq, j.texts, j.status; j.status == joblog.Failed {
		e.Error = j.err.Error()
	}
	return l.log.Add(e)
}

// unsettled returns the jobs that a run that ended early has left, in order.
func (l *ledger) unsettled() []*job {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.SortedFunc(maps.Values(l.open), func(x, y *job) int { return x.index - y.index })
}

func (l *ledger) troubled() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.failed > 0 || l.broken.Load()
}

// summary names the jobs that may have left their work half done, and ends with the counts.
func (l *ledger) summary() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	text := strings.Join(l.unsaid, "") + fmt.Sprintf("stride: %d failed, %d succeeded", l.failed, l.succeeded)
	if l.unprinted > 0 {
		text += fmt.Sprintf(", %d more ended but could not be printed", l.unprinted)
	}
	return text
}

func (l *ledger) progress(s stride.Stats, elapsed time.Duration) string {
	l.mu.Lock()
	defer l.mu.Unlock()
	line, left := fmt.Sprintf("%d done", l.succeeded+l.failed), ""
	if total := int(l.total.Load()); total > 0 {
		if line = fmt.Sprintf("%d of %d done", l.itemsDone, total); l.itemsDone > 0 {
			rest := float64(elapsed) * float64(max(total-l.itemsDone, 0)) / float64(l.itemsDone)
			left = fmt.Sprintf(", %v left", time.Duration(rest).Round(time.Second))
		}
	}
	if l.failed > 0 {
		line += fmt.Sprintf(" (%d failed)", l.failed)
	}
	return fmt.Sprintf("%s, %.1f/s%s, limit %d: %s", line, s.Throughput, left, s.Limit, s.Reason)
}
