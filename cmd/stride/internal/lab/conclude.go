package lab

import (
	"fmt"
	"slices"
	"strings"
)

// leastDifference is the smallest ratio of times that is called a difference.
const leastDifference = 1.05

// conclude words, for each pair of variants, what the timings show.
func (m *Comparison) conclude(claims [][2]string, computes bool) (sentences []string) {
	timings := func(name string) []Timing {
		return m.Variants[slices.IndexFunc(m.Variants, func(v Variant) bool { return v.Name == name })].Timings
	}
	for _, pair := range claims {
		var parts []string
		for i, t := range timings(pair[0]) {
			cores := fmt.Sprintf("%d cores", t.Procs)
			if t.Procs == 1 {
				cores = "1 core"
			}
			parts = append(parts, against(t, timings(pair[1])[i])+" on "+cores)
		}
		sentence := fmt.Sprintf("%s, against %s: %s.", pair[0], pair[1], strings.Join(parts, ", "))
		if computes && faster(timings(pair[0])[0], timings(pair[1])[0]) {
			sentence += " The gain on 1 core comes from a better algorithm, and not from concurrency."
		}
		sentences = append(sentences, sentence)
	}
	return sentences
}

// faster sees no difference that lies within the spread of the runs.
func faster(a, b Timing) bool {
	return b.Seconds > max(leastDifference, 1+a.Spread+b.Spread)*a.Seconds
}

func against(a, b Timing) string {
	switch {
	case faster(a, b):
		return fmt.Sprintf("%.1f× as fast", b.Seconds/a.Seconds)
	case faster(b, a):
		return fmt.Sprintf("%.1f× as slow", a.Seconds/b.Seconds)
	}
	return "no clear difference"
}
