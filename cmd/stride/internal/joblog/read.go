package joblog

import (
	"bufio"
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strconv"
)

// Done is the items that a log records as succeeded. It does not change once it is read.
type Done struct {
	LastSeq int // the highest number of any job

	ids  map[string]int // by text
	seqs [][]int        // by id: the numbers of the jobs in which it succeeded, rising
}

// An ending is where the sound part of a log ends.
type ending struct {
	offset  int64
	midLine bool
}

func read(r io.Reader) (*Done, ending, error) {
	d, end := &Done{ids: map[string]int{}}, ending{}
	in := bufio.NewReaderSize(r, 64<<10)
	for number := 1; ; number++ {
		raw, err := in.ReadBytes('\n')
		if err != nil && err != io.EOF {
			return nil, end, err
		}
		last := err == io.EOF
		if line := bytes.TrimSpace(bytes.TrimPrefix(raw, []byte("\ufeff"))); len(line) > 0 {
			if err := d.add(line); err != nil && last && torn(line) {
				break
			} else if err != nil {
				return nil, end, fmt.Errorf("line %d %w", number, err)
			}
		}
		if end.offset += int64(len(raw)); last {
			end.midLine = len(raw) > 0
			break
		}
	}
	for _, seqs := range d.seqs {
		slices.Sort(seqs)
	}
	return d, end, nil
}

// torn reports whether line is the start of an entry. A crash of the machine may leave zeros for the rest.
func torn(line []byte) bool {
	line, start := bytes.TrimRight(line, "\x00"), []byte(`{"v":`)
	return !json.Valid(line) && (bytes.HasPrefix(line, start) || bytes.HasPrefix(start, line))
}

func (d *Done) add(line []byte) error {
	if seq, text, ok := plainSuccess(line); ok {
		d.succeed(string(text), seq)
		return nil
	}
	var k key
	switch err := json.Unmarshal(line, &k); {
	case k.Version > version:
		return fmt.Errorf("has format %d, and this stride reads only format %d", k.Version, version)
	case err != nil || k.Version < 1 || k.Items == nil || k.Status == "":
		return fmt.Errorf("is not an entry of a job log: %.60q", line)
	}
	if d.LastSeq = max(d.LastSeq, k.Seq); k.Status != Succeeded {
		return nil
	}
	for _, text := range k.Items {
		if k.Base64 {
			raw, err := base64.StdEncoding.DecodeString(text)
			if err != nil {
				return fmt.Errorf("has an item that is not in base64: %.60q", text)
			}
			text = string(raw)
		}
		d.succeed(text, k.Seq)
	}
	return nil
}

// plainSuccess reads the usual line, of one item with nothing escaped, many times faster than encoding/json.
func plainSuccess(line []byte) (seq int, text []byte, ok bool) {
	rest, starts := bytes.CutPrefix(line, []byte(`{"v":1,"seq":`))
	number, rest, _ := bytes.Cut(rest, []byte(`,"items":["`))
	text, rest, _ = bytes.Cut(rest, []byte(`"],"status":"succeeded",`))
	seq, err := strconv.Atoi(string(number))
	return seq, text, starts && err == nil && !bytes.ContainsAny(text, `"\`) && bytes.HasSuffix(rest, []byte("}"))
}

func (d *Done) succeed(text string, seq int) {
	id, ok := d.ids[text]
	if !ok {
		id = len(d.seqs)
		d.ids[text], d.seqs = id, append(d.seqs, nil)
	}
	d.seqs[id], d.LastSeq = append(d.seqs[id], seq), max(d.LastSeq, seq)
}

// Sieve returns a function for one pass over a list. Given each item and its number,
// it tells whether that is still to do, and under which number.
//
// An item is skipped as often as it has succeeded. Equal items can stand in for each other,
// so one that is left takes the number of a skipped one if its own has been used.
func (d *Done) Sieve() func(text string, seq int) (newSeq int, todo bool) {
	skipped, unused := make([]int, len(d.seqs)), map[int][]int{}
	return func(text string, seq int) (int, bool) {
		id, ok := d.ids[text]
		if !ok {
			return seq, true
		}
		_, used := slices.BinarySearch(d.seqs[id], seq)
		if skipped[id] < len(d.seqs[id]) {
			if skipped[id]++; !used {
				unused[id] = append(unused[id], seq)
			}
			return 0, false
		}
		if spare := unused[id]; used && len(spare) > 0 {
			seq, unused[id] = spare[0], spare[1:]
		}
		return seq, true
	}
}
