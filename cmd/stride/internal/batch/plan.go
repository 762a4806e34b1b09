package batch

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"iter"
	"net/url"
	"os"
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
	input *os.File
	path  string // of the program; "" if that depends on the item
	log   *joblog.Log
	done  *joblog.Done // nil unless resuming
}

// Syntax gives the marks that o turns on, but for the names of columns.
func (o *Options) Syntax() template.Syntax {
	return template.Syntax{Item: o.Mark, Marks: o.Marks, Columns: o.CSV}
}

// newPlan opens the log last, so that a mistake in the rest leaves none behind.
func newPlan(ctx context.Context, o *Options) (p *plan, err error) {
	p = &plan{Options: o, input: os.Stdin}
	if o.File != "" {
		if p.input, err = items.Open(ctx, o.File); err != nil {
			return nil, err
		}
	}
	if o.DryRun {
		if o.Resume {
			p.done, err = joblog.Read(o.Log)
		}
		return p, err
	}
	if t, err := template.Parse(o.Args, o.Syntax()); err == nil {
		name, fixed := t.Program()
		if mayBeColumn := o.Header && strings.Contains(name, "{"); fixed && !mayBeColumn {
			if p.path, err = exec.LookPath(name); err != nil {
				return nil, err
			}
		}
	}
	if o.Log != "" {
		p.log, p.done, err = joblog.Open(o.Log, o.Resume)
	}
	return p, err
}

// list gives the items of r that are still to do. Before the first it sets *t.
func (p *plan) list(r io.Reader, t *template.Template) items.List {
	bind := func(names []string) (columns int, err error) {
		syntax := p.Syntax()
		syntax.Names = names
		parsed, err := template.Parse(p.Args, syntax)
		if err != nil {
			return 0, err
		}
		*t = *parsed
		return t.Columns(), nil
	}
	var list items.List
	switch {
	case p.CSV:
		list = items.Table{Separator: p.Separator, Header: p.Header, Bind: bind}.Rows(r)
	case p.Block > 0 && p.Null:
		list = items.Blocks(r, p.Block, 0)
	case p.Block > 0:
		list = items.Blocks(r, p.Block, '\n')
	case p.Null:
		list = items.Records(r)
	default:
		list = items.Lines(r)
	}
	if !p.CSV {
		_, _ = bind(nil) // Only a column can be wrong.
	}
	if !p.Resume {
		return list
	}
	return func(yield func(items.Item, error) bool) {
		sieve := p.done.Sieve()
		list(func(it items.Item, err error) bool {
			if err != nil {
				return yield(it, err)
			}
			seq, todo := sieve(p.logged(&it), it.Index+1)
			it.Index = seq - 1
			return !todo || yield(it, nil)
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

func (p *plan) jobs(ctx context.Context) iter.Seq2[*job, error] {
	return func(yield func(*job, error) bool) {
		t := new(template.Template)
		g := items.Grouping{Most: max(p.MaxArgs, 1)}
		if p.Fill {
			cores := runtime.GOMAXPROCS(0)
			g = items.Grouping{
				Most: p.MaxArgs, Size: t.Size, Room: child.ArgumentRoom() - len(strings.Join(p.Args, " ")) - 1,
				Workers: min(max(cores, p.Jobs.Min), cmp.Or(p.Jobs.Max, max(cores, p.Jobs.Min))),
			}
		}
		index := 0
		for group, err := range g.Groups(p.list(items.Interruptible(ctx, p.input), t)) {
			if err != nil {
				yield(nil, err)
				return
			}
			if !yield(p.job(index, group, t), nil) {
				return
			}
			index++
		}
	}
}

func (p *plan) job(index int, group []items.Item, t *template.Template) *job {
	j := &job{index: index, seq: group[0].Index + 1, first: group[0], count: len(group)}
	if p.grouped() {
		if j.seq = index + 1; p.Resume {
			j.seq += p.done.LastSeq
		}
	}
	if p.log != nil {
		for i := range group {
			j.texts = append(j.texts, p.logged(&group[i]))
		}
	}
	if p.PerHost != nil {
		j.host = host(group[0])
	}
	if p.Block > 0 {
		j.input, j.first.Text, group = j.first.Text, "", nil
	}
	j.args = t.Expand(group, j.seq)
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

// count reads the input's file once more, and returns how many items are to do, or 0 if it cannot tell.
func (p *plan) count(ctx context.Context) (n int64) {
	info, err := p.input.Stat()
	if err != nil || p.File == "" || !info.Mode().IsRegular() {
		return 0
	}
	f, err := os.Open(p.File)
	if err != nil {
		return 0
	}
	defer f.Close()
	for _, err := range p.list(items.Interruptible(ctx, f), new(template.Template)) {
		if err == nil {
			n++
		}
	}
	return n
}

// show prints the command lines, and runs nothing.
func (p *plan) show(ctx context.Context, w io.Writer) error {
	for j, err := range p.jobs(ctx) {
		if err == nil {
			_, err = fmt.Fprintln(w, template.Quote(j.args))
		}
		if err != nil {
			return err
		}
	}
	return nil
}
