package main

func init() {
	labels := map[string]string{
		"/case": "Work", "/impl": "With", "/clients": "Clients",
		"raw": "One read, one write", "http": "fasthttp's handler", "go": "go for each connection", "fasthttp": "fasthttp's own server",
		"stride": "httplimit", "bare": "bare net/http", "failsafe": "failsafe-go", "fixed": "httplimit, Fixed(16)", "tuned": "tuned by hand",
		"warm": "Warm", "cold": "Cold", "conn": "limit_conn", "req": "limit_req",
		"wide": "100 ms each", "mixed": "1 ms, every fifth 200 ms",
	}
	ask := func(filter, rows, cols, unit string) query {
		return query{filter: filter, rows: rows, cols: cols, unit: unit, labels: labels}
	}
	run := func(pattern string) command {
		return goBench("./servers", "-test.benchtime=1x", "-test.bench="+pattern)
	}
	// Whatever a ratio is taken of runs in every round. The rest takes long, and runs once.
	const rounds = 6
	commands := []command{
		run("Overload//=(400|800)$|Overload//=3200/bare|Overload//=3200/failsafe|Bursts|Shutdown").every(rounds),
		run("Overload//=3200/(stride|fixed)"),
		run("Short|Nginx|Neighbours"),
		goBench("./servers", "-test.benchmem", "-test.bench=Overhead", "-test.benchtime=100ms"),
		run("Idle/=2000/serve"), run("Idle/=4000/serve"),
		run("Idle/=2000/go").every(rounds), run("Idle/=4000/go").every(rounds),
	}

	const flood = ".name:Overload /offered:3200"
	goodput := func(work, start string) target {
		return target{
			work: work, filter: flood, unit: "goodput/s", ours: "/impl:stride /case:" + start,
			peer: "/impl:fixed", peerName: "that with `Fixed(16)`", want: atLeast(0.9),
		}
	}
	none := func(work, filter, each, unit string) target {
		return target{work: work, filter: filter, each: each, unit: unit, want: atMost(0)}
	}
	sweep := func(title, yLabel, unit string, logY bool) lines {
		return lines{
			query: ask(".name:Overload /case:warm", "/offered@num", "/impl", unit),
			title: title, xLabel: "Requests offered a second (capacity: 800)", yLabel: yLabel, logY: logY,
		}
	}
	answers := [][2]string{{"Answered a second", "goodput/s"}, {"p99", "p99-ns"}, {"Refused", "refused"}}
	register(suite{
		name: "servers", rounds: rounds, commands: commands,
		tables: map[string]table{
			"targets": targets{
				{
					work: "`serve`, short connections", filter: ".name:Short /case:raw", unit: "conns/s",
					ours: "/impl:serve", peer: "/impl:go", peerName: "`go` for each", want: atLeast(1),
				},
				{
					work: "The same with `ServeConn`", filter: ".name:Short /case:http", unit: "conns/s",
					ours: "/impl:serve", peer: "/impl:fasthttp", peerName: "fasthttp's server", want: atLeast(0.95),
				},
				{
					work: "Twice `MaxConns` idle clients, memory", filter: ".name:Idle /impl:serve", unit: "held-B",
					ours: "/clients:4000", peer: "/clients:2000", peerName: "that at `MaxConns`", want: atMost(1.2),
				},
				{work: "The same, clients served", filter: ".name:Idle /impl:serve /clients:4000", unit: "served", want: atLeast(2000)},
				none("200 shutdowns under load, requests cut", ".name:Shutdown", "", "cut"),
				none("The same, goroutines left", ".name:Shutdown", "", "goroutines"),
				none("The same, descriptors left", ".name:Shutdown", "", "descriptors"),
				none("`Handler` at half the capacity, refused", ".name:Overload /offered:400 /impl:stride", "", "refused"),
				none("`Handler` in bursts, refused", ".name:Bursts /impl:stride", "/case", "refused"),
				{work: "`Handler`, time added", filter: ".name:Overhead /impl:stride", want: atMost(1000)},
				goodput("`Handler` at 4× the capacity, goodput", "warm"),
				goodput("The same from cold", "cold"),
				{work: "The same, p99 of those admitted", filter: flood + " /impl:stride", each: "/case", unit: "p99-ns", want: atMost(130e6)},
				none("`Transport` against nginx, GETs lost", ".name:Nginx /impl:stride", "/case", "lost"),
				{
					work: "The same, rate", filter: ".name:Nginx", each: "/case", unit: "goodput/s",
					ours: "/impl:stride", peer: "/impl:tuned", peerName: "a tuned client", want: atLeast(0.85),
				},
				{work: "The same, % of tries refused", filter: ".name:Nginx /impl:stride", each: "/case", unit: "refused-%", want: atMost(5)},
				{
					work: "`Transport`, healthy hosts beside one that refuses", filter: ".name:Neighbours", unit: "goodput/s",
					ours: "/case:beside", peer: "/case:alone", peerName: "their rate alone", want: atLeast(0.95),
				},
			},
			"short":    byUnit{ask(".name:Short", "/case,/impl", "", ""), [][2]string{{"Connections a second", "conns/s"}, {"Processor time for each", "cpu-ns/conn"}}},
			"idle":     byUnit{ask(".name:Idle", "/clients@num,/impl", "", ""), [][2]string{{"Heap and stacks", "held-B"}, {"Served", "served"}}},
			"overhead": byUnit{ask(".name:Overhead", "/impl", "", ""), [][2]string{{"Time", "ns/op"}, {"Allocations", "allocs/op"}}},
			"bursts":   byUnit{ask(".name:Bursts", "/case,/impl", "", ""), [][2]string{{"Worst p99", "p99-ns"}, {"Refused of 3,200", "refused"}}},
			"flood":    byUnit{ask(flood, "/case,/impl@(stride fixed failsafe bare)", "", ""), answers},
			"capacity": byUnit{ask(".name:Overload /offered:800", "/impl", "", ""), answers},
			"nginx": byUnit{
				ask(".name:Nginx", "/case,/impl", "", ""),
				[][2]string{{"GETs a second", "goodput/s"}, {"% of tries refused", "refused-%"}, {"Lost", "lost"}},
			},
		},
		charts: map[string]chart{
			"goodput": sweep("Goodput before a backend that thrashes", "Answered in time, a second", "goodput/s", false),
			"latency": sweep("Latency of the requests admitted", "p99 (clients give up at 1 s)", "p99-ns", true),
		},
	})
}
