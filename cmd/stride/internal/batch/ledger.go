package batch

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/stride-go/stride/cmd/stride/internal/joblog"
)

// A ledger sees to it that each job that began is printed or named, logged and counted.
type ledger struct {
	*Options
	log     *joblog.Log // may be nil
	command string      // the fingerprint
	shared  *sharedFile // may be nil

	made       atomic.Int64 // jobs that the source has given
	inputEnded atomic.Bool  // it will give no more
	total      atomic.Int64 // items to do; 0 if unknown

	// These belong to the goroutine that calls settle.
	printErr error // after which nothing is printed
	unbroken int   // jobs from the first on that have succeeded and been printed

	mu                           sync.Mutex   // guards the rest
	open                         map[int]*job // begun and not settled, by index
	settled                      int
	succeeded, failed, unprinted int
	itemsBegun, itemsDone        int64
	refusedSince                 time.Time // the first of the refusals with which the latest tries ended
	unsaid                       []string  // what the summary must tell about single jobs
}

func (l *ledger) enter(j *job) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.open == nil {
		l.open = map[int]*job{}
	}
	l.open[j.index] = j
	l.itemsBegun += int64(j.count)
}

// withdraw takes back a try whose process the system would not start.
func (l *ledger) withdraw(j *job) {
	l.mu.Lock()
	defer l.mu.Unlock()
	j.tries--
	if j.tries == 0 {
		delete(l.open, j.index)
		l.itemsBegun -= int64(j.count)
	}
}

// tried notes how a try has ended.
func (l *ledger) tried(j *job) {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch {
	case !j.refused:
		l.refusedSince = time.Time{}
	case l.refusedSince.IsZero():
		l.refusedSince = time.Now()
	}
}

// alone reports whether one job is open, and no other can begin before it ends.
func (l *ledger) alone() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return len(l.open) == 1 && (l.Jobs.Max == 1 || l.inputEnded.Load() && l.made.Load() == int64(l.settled+1))
}

// succeed leaves a job with output out of the log until that is printed, or resuming would lose it.
func (l *ledger) succeed(j *job) error {
	l.end(j, joblog.Succeeded, &l.succeeded)
	if l.log == nil || j.output.Holds() {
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
	l.itemsDone += int64(j.count)
}

// settle is the last that happens to a job.
func (l *ledger) settle(j *job) error {
	note, show := "", !l.oneStream() || j.index == l.unbroken
	switch j.status {
	case "":
		j.status, show, note = joblog.Stopped, false, fmt.Sprintf("stride: %v: stopped\n", j)
	case joblog.Failed:
		note = fmt.Sprintf("stride: %v: %s\n", j, j.failure())
		if l.shared != nil || l.oneStream() && l.log != nil { // It would stand in the way of a later run's.
			j.output.DiscardStdout()
		}
	}
	lost := j.output.Holds()
	if show && l.printErr == nil {
		l.printErr = j.output.Print(note)
		if l.printErr == nil {
			lost, note = false, ""
		}
	}
	j.output.Discard()

	l.mu.Lock()
	delete(l.open, j.index)
	l.settled++
	if note != "" {
		l.unsaid = append(l.unsaid, note)
	}
	if lost && j.status == joblog.Succeeded {
		j.status = joblog.Unprinted
		l.succeeded, l.unprinted = l.succeeded-1, l.unprinted+1
	}
	l.mu.Unlock()
	if j.status == joblog.Succeeded && j.index == l.unbroken {
		l.unbroken++
	}
	if j.status == joblog.Succeeded && l.shared != nil {
		l.shared.end += j.output.Size()
	}
	return cmp.Or(l.record(j), l.printErr)
}

// record writes j to the log, once.
func (l *ledger) record(j *job) error {
	if l.log == nil || j.logged {
		return nil
	}
	j.logged = true
	e := joblog.Entry{Exit: j.exit, Start: j.began.UTC().Truncate(time.Millisecond), Seconds: float64(j.took.Milliseconds()) / 1000, Tries: j.tries}
	e.Seq, e.Items, e.Status = j.seq, j.texts, j.status
	switch j.status {
	case joblog.Failed:
		e.Error = j.err.Error()
	case joblog.Succeeded:
		e.Effect = l.effect(j)
	}
	return l.log.Add(e)
}

func (l *ledger) effect(j *job) joblog.Effect {
	if j.file != "" {
		return joblog.Effect{Command: l.command, Output: j.file}
	}
	e := joblog.Effect{Command: l.command, Printed: j.output.Size()}
	if l.shared != nil && e.Printed > 0 { // so settle is the caller
		e.Output, e.End = l.shared.path, l.shared.end
		if l.KeepOrder {
			e.Place = j.first.Index + 1
		}
	}
	return e
}

// unsettled returns the jobs that a run that ended early has left, in order.
func (l *ledger) unsettled() []*job {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.SortedFunc(maps.Values(l.open), func(x, y *job) int { return x.index - y.index })
}
