package main

import (
	"fmt"
	"slices"
)

func init() {
	register(suite{
		name: "outages", rounds: 3,
		commands: []command{goBench("./downstream", "-test.bench=Outages", "-test.benchtime=1x")},
		tables:   map[string]table{"jobs": outagesTable{}},
	})
}

// outagesTable shows every round, since a median would hide one that lost items.
type outagesTable struct{}

func (outagesTable) markdown(rs results) (string, error) {
	lines := [][]string{{"Job", "Items", "Best time", "Most refusals", "Most lost", "Speed", "Target"}}
	for _, job := range [][2]string{
		{"quota", "nginx, 60 a minute, in bursts of up to 60"},
		{"pace", "nginx, 60 a minute, no burst"},
		{"nginx-stopped", "nginx stopped for 20 s"},
		{"pg-restarted", "PostgreSQL restarted"},
		{"dial", "Dialling refused for 20 s"},
	} {
		rounds := map[string][]float64{} // by unit
		for _, r := range rs {
			if procsSuffix.ReplaceAllString(r.Name.String(), "") == "Outages/case="+job[0] {
				for _, v := range r.Values {
					rounds[v.Unit] = append(rounds[v.Unit], v.Value)
				}
			}
		}
		speeds := rounds["%-of-best"]
		if len(speeds) == 0 {
			return "", errNoResults{"/case:" + job[0], "%-of-best"}
		}
		most := func(unit string) string { return formatValue(slices.Max(rounds[unit]), unit) }
		result := met
		if slices.Min(speeds) < 90 || slices.Max(rounds["lost"]) > 0 {
			result = missed
		}
		speed := fmt.Sprintf("%.1f%% to %.1f%%", slices.Min(speeds), slices.Max(speeds))
		lines = append(lines, []string{job[1], most("items"), most("best-sec"), most("refused"), most("lost"), speed, string(result)})
	}
	return markdownTable(1, lines), nil
}
