package batch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/stride-go/stride/cmd/stride/internal/items"
)

// A List is what follows ::: or :::: in the command line.
type List struct {
	Values []string
	File   string // if not empty, it has the values; "-" is standard input
	Linked bool   // to the list before it
}

// An input is where the items come from.
type input struct {
	*Options
	file  *os.File      // nil if there is a product
	start int64         // its offset before the first read
	infos []os.FileInfo // of every file that is read

	product items.Product
	names   []string // of its lists
}

// openInput reads lists whole, since a product needs each many times. A single file is read as the jobs run.
func openInput(ctx context.Context, o *Options) (in *input, err error) {
	in = &input{Options: o}
	if len(o.Lists) > 1 || len(o.Lists) == 1 && o.Lists[0].File == "" {
		return in, in.readLists(ctx)
	}
	path := cmp.Or(o.File, "-")
	if len(o.Lists) == 1 {
		path = o.Lists[0].File
	}
	if in.file, err = in.open(ctx, path); err != nil {
		return nil, err
	}
	in.start, _ = in.file.Seek(0, io.SeekCurrent) // A pipe has no offset, and is not read twice.
	return in, nil
}

func (in *input) open(ctx context.Context, path string) (f *os.File, err error) {
	f = os.Stdin
	if path != "-" {
		if f, err = items.Open(ctx, path); err != nil {
			return nil, err
		}
	}
	if info, err := f.Stat(); err == nil {
		in.infos = append(in.infos, info)
	}
	return f, nil
}

func (in *input) readLists(ctx context.Context) error {
	for i, list := range in.Lists {
		values, err := in.values(ctx, list)
		if err != nil {
			return err
		}
		if in.Header {
			if len(values) == 0 {
				return errors.New("--header takes the first value of a list for its name, but one is empty")
			}
			in.names, values = append(in.names, values[0]), values[1:]
		}
		if !list.Linked {
			in.product = append(in.product, items.Factor{values})
			continue
		}
		last := &in.product[len(in.product)-1]
		if before := len((*last)[0]); len(values) != before {
			return fmt.Errorf("lists %d and %d are linked, but their lengths are %d and %d", i, i+1, before, len(values))
		}
		*last = append(*last, values)
	}
	return nil
}

func (in *input) values(ctx context.Context, list List) (values []string, err error) {
	if list.File == "" {
		return list.Values, nil
	}
	f, err := in.open(ctx, list.File)
	if err != nil {
		return nil, err
	}
	if f != os.Stdin {
		defer f.Close()
	}
	for it, err := range in.lines(items.Interruptible(ctx, f)) {
		if err != nil {
			return nil, fmt.Errorf("%s: %w", list.File, err)
		}
		values = append(values, it.Text)
	}
	return values, nil
}

func (in *input) lines(r io.Reader) items.List {
	if in.Null {
		return items.Records(r)
	}
	return items.Lines(r)
}

// again returns a reader for a second pass, if the input is an ordinary file.
func (in *input) again() (io.Reader, bool) {
	info, err := in.file.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return nil, false
	}
	return io.NewSectionReader(in.file, in.start, info.Size()), true
}

// items gives the items of the product, or of r, until ctx is done. Before the first it sets *made.
func (in *input) items(ctx context.Context, r io.Reader, made *recipe) items.List {
	bind := func(names []string) (columns int, err error) {
		if *made, err = in.recipe(names); err != nil {
			return 0, err
		}
		return max(made.Columns(), made.file.Columns()), nil
	}
	r = items.Interruptible(ctx, r)
	if in.CSV {
		return items.Table{Separator: in.Separator, Header: in.Header, Bind: bind}.Rows(r)
	}
	if _, err := bind(in.names); err != nil {
		return func(yield func(items.Item, error) bool) { yield(items.Item{}, err) }
	}
	end := byte('\n')
	if in.Null {
		end = 0
	}
	switch {
	case in.product != nil:
		return in.product.Items(ctx)
	case in.Block > 0 && in.Header:
		return items.WithHeader(r, in.Block, end)
	case in.Block > 0:
		return items.Blocks(r, in.Block, end)
	}
	return in.lines(r)
}
