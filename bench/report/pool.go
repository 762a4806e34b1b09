package main

func init() {
	const (
		empty     = ".name:Tasks /case:empty -/workers:any"
		libraries = "(errgroup OR ants OR pond OR conc OR gopool)"
	)
	beats := func(work, filter, each, peer, peerName string, times float64) target {
		return target{work: work, filter: filter, each: each, ours: "/impl:stride", peer: "/impl:" + peer, peerName: peerName, want: timesFaster(times)}
	}
	wake := func(work, unit string) target {
		return target{work: work, filter: ".name:Wake", unit: unit, ours: "/impl:stride", peer: "/impl:channel", peerName: "the channel pool's", want: atMost(1.5)}
	}
	register(suite{
		name: "pool", rounds: 18,
		commands: []command{
			goBench("./pool", "-test.skip=Peak|Idle", "-test.benchtime=40ms"),
			goBench("./pool", "-test.bench=Peak//impl=stride|Idle/impl=stride", "-test.benchtime=1x").every(3),
		},
		tables: map[string]table{
			"targets": targets{
				beats("Empty tasks", empty, "/submitters,/workers", "channel", "the channel pool", 1.5),
				beats("The same", empty, "/submitters,/workers", libraries, "the fastest library", 3),
				beats("A new pool of 10, 10,000 tasks, shut down", ".name:Life", "", "go", "`go` for each", 6),
				{work: "`Submit` with `context.Background()`, allocations", filter: ".name:Submit /context:background", unit: "allocs/op", want: atMost(0)},
				{work: "The same with a request's context", filter: ".name:Submit /context:request", unit: "allocs/op", want: atMost(1)},
				wake("One task into an idle pool, median time to start", "median-ns"),
				wake("The same, p99", "p99-ns"),
				{
					work: "A million sleeping tasks, peak memory", filter: ".name:Peak /impl:stride", unit: "peak-B",
					ours: "/tasks:1000000", peer: "/tasks:100000", peerName: "that of 100,000", want: atMost(2),
				},
				{work: "An idle pool, goroutines", filter: ".name:Idle /impl:stride", unit: "goroutines", want: atMost(0)},
			},
			"tasks": versus{
				ours:  contestant{"`Pool`", "/impl:stride"},
				peers: []contestant{{"channel pool", "/impl:channel"}, {"fastest library", "/impl:" + libraries}, {"`go` for each", "/impl:go"}},
				rows: []work{
					{name: "Empty task, 10 workers", filter: "/case:empty /submitters:1 /workers:10"},
					{name: "1 µs of computing, 10 workers", filter: "/case:1us /workers:10"},
					{name: "Sleep of 1 ms, 1,000 workers", filter: "/case:sleep /workers:1000"},
					{name: "Sleep of 1 ms, no count given", filter: "/case:sleep /workers:any"},
					{name: "Idle pool, time to start a task", filter: ".name:Wake", unit: "median-ns"},
				},
			},
		},
	})
}
