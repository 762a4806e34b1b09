package batch

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"iter"
	"net/url"
	"os/exec"
	"runtime"
	"slices"
	"strings"

	"github.com/stride-go/stride/cmd/stride/internal/child"
	"github.com/stride-go/stride/cmd/stride/internal/items"
	"github.com/stride-go/stride/cmd/stride/internal/joblog"
	"github.com/stride-go/stride/cmd/stride/internal/template"
)

// A plan turns the input into the jobs that are still to do.
type plan struct {
	*Options
	input *input
	path  string       // of the program; "" if that depends on the item
	log   *joblog.Log  // may be nil
	done  *joblog.Done // empty unless resuming
	files *jobFiles    // nil unless each job has a file for its output

	// These belong to whoever ranges over groups.
	made    recipe
	jobs    int
	skipped int64
}

// newPlan opens the log last, so that a mistake in the rest leaves none behind.
func newPlan(ctx context.Context, o *Options) (p *plan, err error) {
	p = &plan{Options: o, done: new(joblog.Done)}
	if p.input, err = openInput(ctx, o); err != nil {
		return nil, err
	}
	switch {
	case o.DryRun && o.Resume:
		p.done, err = joblog.Read(o.Log)
	case !o.DryRun:
		p.path, err = o.findProgram()
		if err == nil && o.Log != "" {
			p.log, p.done, err = joblog.Open(o.Log, o.Resume)
		}
	}
	if err != nil {
		return nil, err
	}
	if o.Output != "" && o.sharedFile() == "" {
		p.files = newJobFiles(p)
	}
	return p, p.checkCommand()
}

// findProgram returns the program's path, or nothing if that depends on the item.
func (o *Options) findProgram() (string, error) {
	r, err := o.recipe(nil)
	if err != nil {
		return "", err
	}
	name, fixed := r.Program()
	if mayBeColumn := o.Header && strings.Contains(name, "{"); !fixed || mayBeColumn {
		return "", nil
	}
	path, err := exec.LookPath(name)
	return path, o.suggestShell(err)
}

// suggestShell adds to the error of a program that is not found, if the command looks like a script.
func (o *Options) suggestShell(err error) error {
	if _, notFound := err.(*exec.Error); notFound && o.Shell == "" {
		if strings.ContainsAny(o.Args[0], " |<>;&=") || template.IsExportedFunction(o.Args[0]) {
			return fmt.Errorf("%w; add --shell if the command is a script or a function", err)
		}
	}
	return err
}

// todo leaves out of a list the items that the log shows as done, and counts them.
func (p *plan) todo(list items.List, skipped *int64) items.List {
	if p.done.LastSeq == 0 {
		return list
	}
	return func(yield func(items.Item, error) bool) {
		sieve := p.done.Sieve()
		list(func(it items.Item, err error) bool {
			if err != nil {
				return yield(it, err)
			}
			seq, todo := sieve.Next(p.logged(&it), it.Index+1)
			if !todo {
				*skipped++
				return true
			}
			it.Seq = seq
			return yield(it, nil)
		})
	}
}

// logged is what stands for an item in the log.
func (p *plan) logged(it *items.Item) string {
	if p.Block > 0 {
		return fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(it.Text)))
	}
	return it.Text
}

// groups gives the items of each job, until ctx is done. An item with a flaw is alone in its group.
func (p *plan) groups(ctx context.Context) iter.Seq2[[]items.Item, error] {
	g := items.Grouping{Most: max(p.MaxArgs, 1)}
	if p.Fill {
		cores := max(runtime.GOMAXPROCS(0), p.Jobs.Min)
		g = items.Grouping{
			Most: p.MaxArgs, Size: func(it *items.Item) int { return p.made.Size(it) },
			Room:    child.ArgumentRoom() - len(strings.Join(p.Args, " ")) - 1,
			Workers: min(cores, cmp.Or(p.Jobs.Max, cores)),
		}
	}
	groups := g.Groups(p.todo(p.input.items(ctx, p.input.file, &p.made), &p.skipped))
	if p.CSV && p.grouped() {
		return items.SetFlawedApart(groups)
	}
	return groups
}

// job makes the next job.
func (p *plan) job(group []items.Item) *job {
	first := &group[0]
	j := &job{index: p.jobs, seq: cmp.Or(first.Seq, first.Index+1), first: *first, count: len(group), flaw: first.Flaw}
	p.jobs++
	if p.grouped() {
		j.seq = p.done.LastSeq + p.jobs
	}
	if p.log != nil {
		for i := range group {
			j.texts = append(j.texts, p.logged(&group[i]))
		}
	}
	if j.flaw == nil {
		j.flaw = p.made.Check(first)
	}
	if j.flaw == nil && p.files != nil {
		j.file, j.flaw = p.files.claim(p.made.file, j)
	}
	if j.flaw != nil {
		return j
	}
	if p.PerHost != nil {
		j.host = host(*first)
	}
	if p.Block > 0 {
		j.input, j.first.Text, group = j.first.Text, "", nil
	}
	j.args = p.made.Expand(group, j.seq)
	return j
}

// host is that of the item's URL, with its port, or of a row's first URL. As for curl, the scheme may be missing.
func host(it items.Item) string {
	text := it.Text
	if it.Columns != nil {
		text = it.Columns[max(0, slices.IndexFunc(it.Columns, func(c string) bool { return strings.Contains(c, "://") }))]
	}
	text = strings.TrimSpace(text)
	if scheme, rest, ok := strings.Cut(text, "://"); ok && !strings.ContainsAny(scheme, "/?#") {
		text = rest
	}
	authority := text[:strings.IndexAny(text+"/", "/?#")] // A bad path does not hide the host.
	if u, err := url.Parse("//" + authority); err == nil {
		return strings.ToLower(u.Host)
	}
	return ""
}

// count goes through the input once more, and returns how many items are to do, or 0 if it cannot tell.
func (p *plan) count(ctx context.Context) (n int64) {
	var r io.Reader
	if p.input.product == nil {
		var ok bool
		r, ok = p.input.again()
		if !ok {
			return 0
		}
	} else if p.done.LastSeq == 0 {
		return p.input.product.Len()
	}
	for _, err := range p.todo(p.input.items(ctx, r, new(recipe)), new(int64)) {
		if err == nil {
			n++
		}
	}
	return n
}

// show prints the command lines, and runs nothing. It names the items that would fail without running.
func (p *plan) show(ctx context.Context, stdout, stderr io.Writer) (failure error) {
	for group, err := range p.groups(ctx) {
		if err != nil {
			return err
		}
		switch j := p.job(group); {
		case j.flaw != nil:
			_, err = fmt.Fprintf(stderr, "stride: %v: %v\n", j, j.flaw)
			failure = ErrReported
		case j.file != "":
			_, err = fmt.Fprintln(stdout, template.Quote(j.args), ">", template.Quote([]string{j.file}))
		default:
			_, err = fmt.Fprintln(stdout, template.Quote(j.args))
		}
		if err != nil {
			return err
		}
	}
	_, err := io.WriteString(stderr, p.skipNote(true))
	return cmp.Or(failure, err)
}
