package advise

import (
	"cmp"
	"fmt"
	"slices"
)

// A Verdict says what more workers do for a job.
type Verdict string

// The verdicts.
const (
	CPUBound Verdict = "cpu-bound" // more workers help, by using more processors
	IOBound  Verdict = "io-bound"  // more workers help, by waiting at the same time
	NoGain   Verdict = "no-gain"   // more workers do not help
	TooNoisy Verdict = "too-noisy" // the runs were too unsteady, or too few, to tell
)

// A Report is the result of a sweep.
type Report struct {
	// Workers is the recommended count: the smallest whose time was within 5% of
	// the best, or so close to it that the difference may be noise. It is 1
	// unless more workers were clearly faster.
	Workers int     `json:"workers"`
	Verdict Verdict `json:"verdict"`
	Summary string  `json:"summary"` // the verdict and its reasons, for people to read
	Cores   int     `json:"cores"`   // GOMAXPROCS
	Points  []Point `json:"points"`  // from the lowest count to the highest
}

// A Point sums up the runs at one worker count.
type Point struct {
	Workers int     `json:"workers"`
	Runs    int     `json:"runs"`
	Seconds float64 `json:"seconds"` // the median time of a run
	Spread  float64 `json:"spread"`  // the median deviation from Seconds, as a fraction of it
	Speedup float64 `json:"speedup"` // relative to one worker; 0 if there was no time to measure that
	Cores   float64 `json:"cores"`   // cores kept busy: processor time divided by elapsed time
}

func newReport(all []*series, cores int, spent bool) *Report {
	j := judge(all)
	r := &Report{Workers: 1, Verdict: j.verdict, Cores: cores, Points: []Point{}}
	for _, c := range all {
		p := Point{Workers: c.workers, Runs: len(c.seconds), Seconds: c.median(), Spread: c.spread(), Cores: c.cores()}
		if all[0].workers == 1 {
			p.Speedup = all[0].median() / p.Seconds
		}
		r.Points = append(r.Points, p)
	}
	switch {
	case !j.comparable():
		r.Summary = "The budget allowed too few runs to tell a gain from noise."
		return r
	case j.verdict == TooNoisy:
		noisiest := slices.MaxFunc(all, func(a, b *series) int { return cmp.Compare(a.width(), b.width()) })
		r.Summary = fmt.Sprintf("The runs are too noisy to tell whether more workers help: with %s the slowest took %.2f× as long as the fastest.",
			count(noisiest.workers, "worker"), noisiest.width())
	case j.verdict == NoGain:
		r.Summary = fmt.Sprintf("Use 1 worker: more, up to %d, bring no clear gain. One keeps %.1f of %s busy.",
			all[len(all)-1].workers, r.Points[0].Cores, count(cores, "core"))
	default:
		r.Workers = all[j.pick].workers
		r.Summary = r.describeGain(j)
	}
	if spent {
		r.Summary += " The budget ended the sweep early."
	}
	return r
}

func (r *Report) describeGain(j judgement) string {
	pick := r.Points[j.pick]
	kind, cores := "CPU-bound", count(r.Cores, "core")
	if r.Verdict == IOBound {
		kind = fmt.Sprintf("I/O-bound (one worker waits %.0f%% of the time)", 100*max(0, 1-r.Points[0].Cores))
	}
	text := fmt.Sprintf("Use %d workers: the job is %s, and they are %.1f× as fast as one, with %.1f of %s busy.",
		pick.Workers, kind, pick.Speedup, pick.Cores, cores)
	switch {
	case j.doubtful:
		text += fmt.Sprintf(" %d measured faster, but by no more than the noise.", r.Points[j.best].Workers)
	case j.pick == len(r.Points)-1 && (r.Verdict == IOBound || pick.Workers < r.Cores):
		text += " That is the most tried, so more may be faster still."
	}
	return text
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
