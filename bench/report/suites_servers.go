package main

import "slices"

// These suites put stride inside a server.

var fanout = suite{
	name: "fanout", pkg: "servers",
	runs: apart(3, "1x", "FanOut/backends=%s$", "5", "50", "200"),
	tables: map[string]table{"latency": {
		versus([2]string{"`Each`", "/impl:stride"}, [2]string{"an unlimited errgroup", "/impl:errgroup"}, [2]string{"`SetLimit(16)`", "/impl:sixteen"}),
		[]row{
			{name: "%s backends, median", unit: "median-ns", each: "/backends"},
			{name: "%s backends, p99", unit: "p99-ns", each: "/backends"},
		},
	}},
}

var (
	guards = [][2]string{
		{"httplimit", "/impl:stride"}, {"bare net/http", "/impl:bare"}, {"failsafe-go", "/impl:failsafe"}, {"httplimit, Fixed(16)", "/impl:fixed"},
	}
	answers = []column{{name: "Answered a second", unit: "goodput/s"}, {name: "p99", unit: "p99-ns"}, {name: "Refused", unit: "refused-%"}}
)

// guarded has a row for each of the first n guards.
func guarded(n int, prefix, filter string) (rows []row) {
	for _, g := range guards[:n] {
		rows = append(rows, row{name: prefix + g[0], filter: filter + " " + g[1]})
	}
	return rows
}

func overloadChart(title, yLabel, unit string) lines {
	return lines{
		title: title, xLabel: "Requests offered a second (capacity: 800)", yLabel: yLabel,
		filter: ".name:Overload /case:warm", key: "/offered", unit: unit, series: guards,
	}
}

var servers = suite{
	name: "servers", pkg: "servers",
	runs: append(
		apart(1, "1x", "%s", "Overload", "Bursts|Roomy", "Nginx|Neighbours", "Idle/=2000/serve", "Idle/=2000/go", "Idle/=4000/serve", "Idle/=4000/go"),
		bench(3, "1x", "Short"), bench(6, "100ms", "Overhead", "-test.benchmem"),
	),
	tables: map[string]table{
		"flood": {answers, guarded(4, "", "/case:warm /offered:3200")},
		"loads": {answers, slices.Concat(
			guarded(1, "Four times the capacity, cold: ", "/case:cold"),
			guarded(4, "At the capacity: ", "/offered:800"),
			guarded(3, "Bursts, 100 ms each: ", "/case:wide"),
			guarded(3, "Bursts, 1 ms but every fifth 200 ms: ", "/case:mixed"),
			guarded(3, "2,000 a second, 500 ms each: ", ".name:Roomy"),
		)},
		"overhead": {[]column{{name: "Time"}, {name: "Allocations", unit: "allocs/op"}}, guarded(3, "", ".name:Overhead")},
		"transport": {
			[]column{{name: "GETs a second", unit: "goodput/s"}, {name: "Tries refused", unit: "refused-%"}, {name: "Lost", unit: "lost"}},
			[]row{
				{name: "`limit_%s`: httplimit", filter: ".name:Nginx /impl:stride", each: "/case"},
				{name: "`limit_%s`: tuned by hand", filter: ".name:Nginx /impl:tuned", each: "/case"},
				{name: "Three healthy hosts", filter: "/case:alone"},
				{name: "The same beside one that refuses", filter: "/case:beside"},
			},
		},
		"short": {
			versus([2]string{"serve", "/impl:serve"}, [2]string{"`go` for each", "/impl:go"}, [2]string{"fasthttp's server", "/impl:fasthttp"}),
			[]row{
				{name: "One read and one write, connections a second", filter: "/case:raw", unit: "conns/s"},
				{name: "The same, processor time for each", filter: "/case:raw", unit: "cpu-ns/conn"},
				{name: "fasthttp's handler, connections a second", filter: "/case:http", unit: "conns/s"},
			},
		},
		"idle": {
			[]column{{name: "Heap and stacks", unit: "held-B"}, {name: "Served", unit: "served"}},
			[]row{{name: "%s clients, `%s`", filter: ".name:Idle", each: "/clients,/impl"}},
		},
	},
	charts: map[string]chart{
		"servers-goodput": overloadChart("Goodput before a backend that thrashes", "Answered in time, a second", "goodput/s"),
		"servers-latency": overloadChart("Latency of the requests admitted", "p99 (clients give up at 1 s)", "p99-ns"),
	},
}
