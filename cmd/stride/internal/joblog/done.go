package joblog

import (
	"cmp"
	"slices"
)

// Done is what a log records of the jobs that succeeded. It does not change once it is read.
type Done struct {
	LastSeq int             // the highest number of any job, or 0 if there is none
	Command string          // of the latest success; "" if the log does not say
	Printed int64           // bytes of standard output, in all
	Unknown bool            // some entries are too old to say what they printed
	Files   map[string]bool // that jobs wrote for themselves
	Shared  SharedFile

	ids        map[string]int   // by text
	successes  []int            // by id
	unfinished map[string][]int // by text: the numbers of its other jobs
	taken      []int            // the numbers of all jobs, rising
	spent      []int            // and of those that succeeded
}

// A SharedFile is the file of -o, if the latest output went to one that all jobs share.
type SharedFile struct {
	Path    string
	End     int64
	Pieces  []Piece // that have a place, as they lie in the file; the last reaches to End
	Sorting bool    // nothing was added since AddSorted
}

// A Piece is the output of one job.
type Piece struct {
	Place        int
	Offset, Size int64
}

// Sorted returns the pieces in the order of the list.
func (f SharedFile) Sorted() []Piece {
	return slices.SortedStableFunc(slices.Values(f.Pieces), func(a, b Piece) int { return cmp.Compare(a.Place, b.Place) })
}

func (f *SharedFile) add(e Effect) {
	offset := e.End - e.Printed
	if offset != f.End || e.Place == 0 {
		f.Pieces = nil
	}
	f.Path, f.End, f.Sorting = e.Output, e.End, false
	if e.Place > 0 {
		f.Pieces = append(f.Pieces, Piece{e.Place, offset, e.Printed})
	}
}

func (f *SharedFile) sort() {
	f.Pieces, f.Sorting = f.Sorted(), true
	end := f.End
	for i := len(f.Pieces) - 1; i >= 0; i-- {
		end -= f.Pieces[i].Size
		f.Pieces[i].Offset = end
	}
}

func (d *Done) note(k key, e Effect) {
	if k.Status == sorted {
		d.Shared.sort()
		return
	}
	d.LastSeq, d.taken = max(d.LastSeq, k.Seq), append(d.taken, k.Seq)
	if k.Status != Succeeded {
		if len(k.Items) == 1 {
			d.unfinished[k.Items[0]] = append(d.unfinished[k.Items[0]], k.Seq)
		}
		return
	}
	d.spent = append(d.spent, k.Seq)
	for _, text := range k.Items {
		id, ok := d.ids[text]
		if !ok {
			id = len(d.successes)
			d.ids[text], d.successes = id, append(d.successes, 0)
		}
		d.successes[id]++
	}
	d.Command, d.Unknown = cmp.Or(e.Command, d.Command), d.Unknown || e.Command == ""
	d.Printed += e.Printed
	switch {
	case e.Printed > 0:
		d.Shared.add(e)
	case e.Output != "":
		d.Files[e.Output] = true
	}
}
