package main

import (
	"fmt"
	"math"
	"slices"
	"strconv"
)

func init() {
	register(suite{
		name: "jobs", rounds: 3,
		commands: []command{goBench("./downstream", "-test.bench=Jobs", "-test.benchtime=1x")},
		tables: map[string]table{
			"speed": jobsTable{}, "constants": constantsTable{},
			"memory": pivot{query: query{filter: "/case:parse", rows: "/case", cols: "/impl@(stride 2 4 8 32 256)", unit: "peak-B", labels: downstreamLabels}},
		},
		charts: map[string]chart{"counts": countsChart{}},
	})
	register(suite{
		name:     "course",
		commands: []command{goBench("./downstream", "-test.bench=Course", "-test.benchtime=1x")},
		charts: map[string]chart{"limit": lines{
			title: "10,000 queries through a pool of 150 connections", xLabel: "Seconds", yLabel: "At once",
			query: query{rows: "/at@num", cols: "/line", unit: "places", labels: map[string]string{"limit": "stride's limit", "pool": "The pool's size"}},
		}},
	})
}

// jobContests sets each contestant's median time against that of the best fixed count.
// A contest's goodput is in jobs a second.
func jobContests(rs results) ([]contest, error) {
	const took, stopped, inFlight = 0, 1, 2
	var grids [3]*grid
	for i, unit := range [...]string{"ns/op", "stopped", "in-flight"} {
		var err error
		if grids[i], err = rs.grid(query{rows: "/case", cols: "/impl", unit: unit, labels: downstreamLabels}); err != nil {
			return nil, err
		}
	}
	var all []contest
	for _, row := range grids[took].rows {
		median := func(g int, col heading) float64 { s, _ := grids[g].at(row, col); return s.median }
		rates := map[int]float64{}
		for _, col := range grids[took].cols {
			if n, err := strconv.Atoi(col.String()); err == nil {
				rates[n] = 1 / median(took, col)
			}
		}
		c := contest{workload: row.String()}
		c.goodput, c.enough = bestOf(rates)
		for _, col := range grids[took].cols {
			c.showings = append(c.showings, showing{
				name: col.String(), share: 1 / median(took, col) / c.goodput, inFlight: median(inFlight, col),
				enough: c.enough, stopped: median(stopped, col) > 0,
			})
		}
		all = append(all, c)
	}
	return all, nil
}

// bestOf returns the highest rate, and the lowest count that gets 95% of it.
func bestOf(rates map[int]float64) (best float64, enough int) {
	for _, rate := range rates {
		best = max(best, rate)
	}
	enough = math.MaxInt
	for n, rate := range rates {
		if rate >= 0.95*best {
			enough = min(enough, n)
		}
	}
	return best, enough
}

type jobsTable struct{}

func (jobsTable) markdown(rs results) (string, error) {
	all, err := jobContests(rs)
	lines := [][]string{{"Job", "Best time", "Enough", "stride"}}
	for _, c := range all {
		ours, _ := c.of("stride")
		lines = append(lines, []string{c.workload, formatValue(1/c.goodput, "sec"), strconv.Itoa(c.enough), ours.String()})
	}
	return markdownTable(1, lines), err
}

// constantsTable shows how each contestant does on the whole set of jobs.
type constantsTable struct{}

func (constantsTable) markdown(rs results) (string, error) {
	all, err := jobContests(rs)
	if err != nil {
		return "", err
	}
	lines := [][]string{{"Workers"}, {"Speed on the worst job"}, {fmt.Sprintf("Jobs that meet the target, of %d", len(all))}}
	for _, entrant := range all[0].showings {
		var own []showing
		good := 0
		for _, c := range all {
			s, _ := c.of(entrant.name)
			if own = append(own, s); !s.slow() && !s.wasteful() {
				good++
			}
		}
		worst := slices.MinFunc(own, func(a, b showing) int { return int(a.percent() - b.percent()) })
		for i, cell := range []string{entrant.name, worst.figure() + "%", strconv.Itoa(good)} {
			lines[i] = append(lines[i], cell)
		}
	}
	return markdownTable(1, lines), nil
}
