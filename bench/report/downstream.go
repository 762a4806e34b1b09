package main

import (
	"fmt"
	"math"
	"strconv"
)

func init() {
	register(suite{
		name: "downstream", rounds: 3,
		commands: []command{goBench("./downstream", "-test.bench=Downstream", "-test.benchtime=1x")},
		tables:   map[string]table{"quiet": quietTable{}, "disturbed": disturbedTable{}},
	})
}

var downstreamLabels = map[string]string{
	"pg-reads": "PostgreSQL, point reads", "pg-commits": "PostgreSQL, small commits", "pg-hot-rows": "PostgreSQL, 4 hot rows",
	"pg-slow": "PostgreSQL, pool of 150", "pg-refusing": "PostgreSQL, refuses over 20",
	"nginx-conns": "nginx, 4 at once", "nginx-rate": "nginx, 2,000 a second",
	"hash": "Hashing files", "gzip": "Compressing files", "fsync": "Writes with fsync",
	"download": "Download Go's source", "resumed": "The same, half done", "parse": "Parse Go's source",
}

// A showing is how one contestant did on one workload, beside the fixed counts.
type showing struct {
	name          string
	share         float64 // of the best fixed count's goodput
	inFlight, p99 float64
	enough        int  // its contest's
	stopped       bool // before its end, so the true share is lower
}

// percent rounds down, so that no miss reads as the target.
func (s showing) percent() float64 { return math.Floor(100 * s.share) }

func (s showing) figure() string {
	if s.stopped {
		return fmt.Sprintf("<%.0f", s.percent()+1)
	}
	return fmt.Sprintf("%.0f", s.percent())
}

func (s showing) slow() bool     { return s.share < 0.9 }
func (s showing) wasteful() bool { return s.inFlight > float64(2*s.enough+2) }

// String gives the share and the number in flight, in bold where they miss the target.
func (s showing) String() string {
	mark := func(text string, missed bool) string {
		if missed {
			return "**" + text + "**"
		}
		return text
	}
	return mark(s.figure()+"%", s.slow()) + ", " + mark(fmt.Sprintf("%.0f", s.inFlight), s.wasteful())
}

// A contest is the showings on one workload.
type contest struct {
	workload string
	showings []showing
	goodput  float64 // of the best fixed count
	enough   int     // the fewest fixed workers that get 95% of that
}

func (c contest) of(name string) (showing, bool) {
	for _, s := range c.showings {
		if s.name == name {
			return s, true
		}
	}
	return showing{}, false
}

// contests sets the runs made under one condition against the fixed counts run under another.
func contests(rs results, while, against string) ([]contest, error) {
	const fixedRate, fixedShare, share, inFlight, p99 = 0, 1, 2, 3, 4
	var grids [5]*grid
	for i, q := range [...][2]string{{against, "goodput/s"}, {against, "of-best"}, {while, "of-best"}, {while, "in-flight"}, {while, "p99-ns"}} {
		var err error
		if grids[i], err = rs.grid(query{filter: "/while:" + q[0], rows: "/case", cols: "/impl", unit: q[1], labels: downstreamLabels}); err != nil {
			return nil, err
		}
	}
	var all []contest
	for _, row := range grids[share].rows {
		median := func(g int, col heading) float64 { s, _ := grids[g].at(row, col); return s.median }
		c, shares := contest{workload: row.String()}, map[int]float64{}
		for _, col := range grids[fixedShare].cols {
			if n, err := strconv.Atoi(col.String()); err == nil {
				shares[n], c.goodput = median(fixedShare, col), max(c.goodput, median(fixedRate, col))
			}
		}
		best, enough := bestOf(shares)
		c.enough = enough
		for _, col := range grids[share].cols {
			s := showing{name: col.String(), share: median(share, col), inFlight: median(inFlight, col), p99: median(p99, col), enough: c.enough}
			if _, err := strconv.Atoi(s.name); err == nil {
				s.share /= best // No count is the best in every round.
			}
			c.showings = append(c.showings, s)
		}
		all = append(all, c)
	}
	return all, nil
}

type quietTable struct{}

func (quietTable) markdown(rs results) (string, error) {
	all, err := contests(rs, "quiet", "quiet")
	lines := [][]string{{"Work", "Best a second", "Enough", "stride", "failsafe-go", "p99, enough", "p99, stride", "p99, failsafe-go"}}
	for _, c := range all {
		ours, _ := c.of("stride")
		peer, _ := c.of("failsafe")
		tuned, _ := c.of(strconv.Itoa(c.enough))
		lines = append(lines, []string{
			c.workload, formatValue(c.goodput, ""), strconv.Itoa(c.enough), ours.String(), peer.String(),
			formatValue(tuned.p99, "sec"), formatValue(ours.p99, "sec"), formatValue(peer.p99, "sec"),
		})
	}
	return markdownTable(1, lines), err
}

type disturbedTable struct{}

func (disturbedTable) markdown(rs results) (string, error) {
	busy, err := contests(rs, "busy", "busy")
	if err != nil {
		return "", err
	}
	after := map[[2]string]string{}
	for _, while := range []string{"paused", "restarted"} {
		all, err := contests(rs, while, "quiet")
		if err != nil {
			return "", err
		}
		for _, c := range all {
			after[[2]string{c.workload, while}] = c.showings[0].String()
		}
	}
	lines := [][]string{{"Work", "Enough, one core busy", "stride, one core busy", "After a pause", "After a restart"}}
	for _, c := range busy {
		ours, _ := c.of("stride")
		lines = append(lines, []string{
			c.workload, strconv.Itoa(ours.enough), ours.String(), after[[2]string{c.workload, "paused"}], after[[2]string{c.workload, "restarted"}],
		})
	}
	return markdownTable(1, lines), nil
}
