package joblog

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strconv"
)

// An ending is where the sound part of a log ends.
type ending struct {
	offset  int64
	midLine bool
}

func read(r io.Reader) (*Done, ending, error) {
	d, end := &Done{ids: map[string]int{}, unfinished: map[string][]int{}, Files: map[string]bool{}}, ending{}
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
		end.offset += int64(len(raw))
		if last {
			end.midLine = len(raw) > 0
			break
		}
	}
	slices.Sort(d.spent)
	slices.Sort(d.taken)
	return d, end, nil
}

// torn reports whether line is the start of an entry. A crash of the machine may leave zeros for the rest.
func torn(line []byte) bool {
	line, start := bytes.TrimRight(line, "\x00"), []byte(`{"v":`)
	return !json.Valid(line) && (bytes.HasPrefix(line, start) || bytes.HasPrefix(start, line))
}

func (d *Done) add(line []byte) error {
	if seq, text, effect, ok := plainSuccess(line); ok {
		d.note(key{Seq: seq, Items: []string{string(text)}, Status: Succeeded}, effect)
		return nil
	}
	var e struct {
		key
		Effect
	}
	switch err := json.Unmarshal(line, &e); {
	case e.Version > version:
		return fmt.Errorf("has format %d, and this stride reads only format %d", e.Version, version)
	case err != nil || e.Version < 1 || e.Items == nil || e.Status == "":
		return fmt.Errorf("is not an entry of a job log: %.60q", line)
	}
	if e.Base64 {
		err := decode(&e.Output)
		for i := range e.Items {
			err = cmp.Or(err, decode(&e.Items[i]))
		}
		if err != nil {
			return err
		}
	}
	d.note(e.key, e.Effect)
	return nil
}

func decode(text *string) error {
	raw, err := base64.StdEncoding.DecodeString(*text)
	if err != nil {
		return fmt.Errorf("has an item that is not in base64: %.60q", *text)
	}
	*text = string(raw)
	return nil
}

// plainSuccess reads the usual line, of one item with nothing escaped and no file of output,
// many times faster than encoding/json.
func plainSuccess(line []byte) (seq int, text []byte, effect Effect, ok bool) {
	rest, ok := bytes.CutPrefix(line, []byte(`{"v":1,"seq":`))
	number, rest, _ := bytes.Cut(rest, []byte(`,"items":["`))
	text, rest, _ = bytes.Cut(rest, []byte(`"],"status":"succeeded","exit":0,`))
	seq, err := strconv.Atoi(string(number))
	if after, has := bytes.CutPrefix(rest, []byte(`"command":"`)); has {
		var command []byte
		command, rest, _ = bytes.Cut(after, []byte(`",`))
		effect.Command = string(command)
	}
	if after, has := bytes.CutPrefix(rest, []byte(`"printed":`)); has && err == nil {
		number, rest, _ = bytes.Cut(after, []byte(","))
		effect.Printed, err = strconv.ParseInt(string(number), 10, 64)
	}
	ok = ok && err == nil && !bytes.ContainsAny(text, `"\`)
	return seq, text, effect, ok && bytes.HasPrefix(rest, []byte(`"start":`)) && bytes.HasSuffix(rest, []byte("}"))
}
