package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"text/tabwriter"
	"unicode/utf8"

	"github.com/guptarohit/asciigraph"

	"github.com/stride-go/stride/advise"
	"github.com/stride-go/stride/cmd/stride/internal/lab"
	"github.com/stride-go/stride/cmd/stride/internal/output"
)

// pageWidth fits a terminal of 80 columns.
const pageWidth = 79

// present prints a result as JSON, or as show words it.
func present[T any](ctx context.Context, asJSON bool, result T, show func(io.Writer, T)) error {
	var page bytes.Buffer
	if asJSON {
		enc := json.NewEncoder(&page)
		enc.SetIndent("", "  ")
		if err := enc.Encode(result); err != nil {
			return err
		}
	} else {
		show(&page, result)
	}
	_, err := page.WriteTo(output.NewPatientScreen(ctx, os.Stdout, os.Stderr).Stdout)
	return err
}

func showAdvice(w io.Writer, r *advise.Report) {
	if len(r.Points) > 0 {
		table := tabwriter.NewWriter(w, 0, 0, 2, ' ', tabwriter.AlignRight)
		fmt.Fprintln(table, "workers\truns\tmedian\tspread\tspeed-up\tcores\t")
		for _, p := range r.Points {
			speedup, mark := "-", ""
			if p.Speedup > 0 {
				speedup = fmt.Sprintf("%.2f×", p.Speedup)
			}
			if p.Workers == r.Workers && r.Verdict != advise.TooNoisy {
				mark = "  ←"
			}
			fmt.Fprintf(table, "%d\t%d\t%s\t±%.1f%%\t%s\t%.2f\t%s\n", p.Workers, p.Runs, seconds(p.Seconds), 100*p.Spread, speedup, p.Cores, mark)
		}
		table.Flush()
		fmt.Fprintln(w)
	}
	if len(r.Points) > 1 && r.Points[0].Speedup > 0 {
		fmt.Fprintf(w, "%s\n\n", chart(r.Points))
	}
	fmt.Fprintln(w, wrap(r.Summary, ""))
}

// chart plots the speed-up from zero, so that noise looks small, with the counts evenly spaced.
func chart(points []advise.Point) string {
	const height, mostColumns = 8, 60
	step := max(1, min(8, mostColumns/(len(points)-1)))
	speedups, labels := make([]float64, len(points)), ""
	for i, p := range points {
		speedups[i] = p.Speedup
		if room := i*step - len(labels); room > 0 || i == 0 {
			labels += strings.Repeat(" ", room) + fmt.Sprint(p.Workers)
		}
	}
	plot := asciigraph.Plot(speedups, asciigraph.Height(height), asciigraph.Width(step*(len(points)-1)+1),
		asciigraph.LowerBound(0), asciigraph.UpperBound(2), asciigraph.Precision(2))
	axis := utf8.RuneCountInString(plot[:strings.IndexAny(plot, "┤┼")])
	return "speed-up by workers\n" + plot + "\n" + strings.Repeat(" ", axis) + labels
}

func showExperiment(w io.Writer, r lab.Result) {
	fmt.Fprintf(w, "== %s ==\n", r.Name)
	for _, c := range r.Comparisons {
		fmt.Fprintf(w, "\n%s\n", wrap(c.Title, ""))
		width := 0
		for _, v := range c.Variants {
			width = max(width, utf8.RuneCountInString(v.Name))
		}
		fmt.Fprintf(w, "  %*s", width, "")
		for _, t := range c.Variants[0].Timings {
			fmt.Fprintf(w, "%24s", fmt.Sprint("GOMAXPROCS ", t.Procs))
		}
		for _, v := range c.Variants {
			fmt.Fprintf(w, "\n  %-*s", width, v.Name)
			for _, t := range v.Timings {
				fmt.Fprintf(w, "%11s%5s%7.*f×", seconds(t.Seconds), fmt.Sprintf("±%.0f%%", 100*t.Spread), decimals(t.Speedup), t.Speedup)
			}
		}
		fmt.Fprint(w, "\n\n")
		for _, sentence := range c.Conclusions {
			fmt.Fprintln(w, wrap("- "+sentence, "  "))
		}
	}
	if r.Note != "" {
		fmt.Fprintf(w, "\n%s\n", wrap(r.Note, ""))
	}
	fmt.Fprintf(w, "\n%s\n\n", wrap("Published: "+r.Published, ""))
}

// idleShare is the least share of the processors that is free on a machine with nothing else to do.
// It allows for a desktop's small chores, and for the time that threads take to spread.
const idleShare = 0.8

// busyNote warns that timings mislead, if so small a share of the processors was free.
func busyNote(free float64) string {
	if free >= idleShare {
		return ""
	}
	return fmt.Sprintf("The machine is busy with other work: stride got only %.0f%% of its cores, so an idle one may give another answer.", 100*free)
}

// seconds shows three digits of a time.
func seconds(s float64) string {
	for _, unit := range []string{"s", "ms", "µs"} {
		if s >= 1 {
			return fmt.Sprintf("%.*f %s", decimals(s), s, unit)
		}
		s *= 1000
	}
	return fmt.Sprintf("%.0f ns", s)
}

func decimals(v float64) int {
	switch {
	case v >= 100:
		return 0
	case v >= 10:
		return 1
	}
	return 2
}

// wrap breaks text into lines, and indents all but the first.
func wrap(text, indent string) string {
	var lines []string
	for word := range strings.FieldsSeq(text) {
		if last := len(lines) - 1; last < 0 {
			lines = append(lines, word)
		} else if utf8.RuneCountInString(lines[last]+" "+word) <= pageWidth {
			lines[last] += " " + word
		} else {
			lines = append(lines, indent+word)
		}
	}
	return strings.Join(lines, "\n")
}
