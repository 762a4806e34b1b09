package main

import "fmt"

// A versus is a table of our median time for each work, and of how many times as
// fast as each peer that is. A loss is in bold.
type versus struct {
	ours  contestant
	peers []contestant // A filter that matches several stands for the hardest to beat.
	rows  []work
}

type contestant struct{ name, filter string }

// A work selects the benchmarks of one row. Its unit is a time; "" is ns/op.
type work struct{ name, filter, unit string }

func (v versus) markdown(rs results) (string, error) {
	lines := [][]string{{"Work", v.ours.name}}
	for _, peer := range v.peers {
		lines[0] = append(lines[0], "Against "+peer.name)
	}
	for _, w := range v.rows {
		t := target{filter: w.filter, unit: w.unit, ours: v.ours.filter, want: timesFaster(1)}
		ours, err := t.side(rs, t.ours, "")
		if err != nil {
			return "", fmt.Errorf("%s: %w", w.name, err)
		}
		line := []string{w.name, ours.text(nil, nil)}
		for _, peer := range v.peers {
			t.peer = peer.filter
			worst, _, err := t.worst(rs)
			if err != nil {
				return "", fmt.Errorf("%s: %w", w.name, err)
			}
			if worst.verdict == missed {
				worst.text = "**" + worst.text + "**"
			}
			line = append(line, worst.text)
		}
		lines = append(lines, line)
	}
	return markdownTable(1, lines), nil
}
