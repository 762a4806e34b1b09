package main

func init() {
	beats := func(work, filter, peer, peerName string, times float64) target {
		return target{work: work, filter: filter, ours: "/impl:stride", peer: "/impl:" + peer, peerName: peerName, want: timesFaster(times)}
	}
	register(suite{
		name: "calls", rounds: 24,
		commands: []command{
			goBench("./calls", "-test.skip=Endless", "-test.benchtime=100ms"),
			goBench("./calls", "-test.bench=Endless", "-test.benchtime=1x").every(2),
		},
		tables: map[string]table{
			"targets": targets{
				beats("`Map`, 1M trivial items", ".name:Map /n:1000000", "conc", "conc's `iter.Map`", 3),
				{
					work: "The same, allocations", filter: ".name:Map /impl:stride", unit: "allocs/op",
					ours: "/n:1000000", peer: "/n:10000", peerName: "those for 10,000", want: atMost(2),
				},
				beats("Ordered `Stream`, trivial items", ".name:Stream", "rill", "rill's `OrderedMap`", 5),
				{
					work: "The same, live heap after 5M items", filter: ".name:Endless", unit: "live-B",
					ours: "/after:5000000", peer: "/after:10000", peerName: "that after 10,000", want: atMost(1.5),
				},
				beats("1,000 tasks that sleep 1 ms", "/case:sleepers", "eight", "8 goroutines", 10),
				beats("30 tasks that sleep 5 ms", "/case:fanout", "errgroup", "an unlimited errgroup", 0.85),
				beats("`Each`, 10 trivial items", "/case:trivial", "errgroup", "errgroup", 1),
			},
			"each": versus{
				ours: contestant{"`Each`", "/impl:stride"}, peers: []contestant{{"unlimited errgroup", "/impl:errgroup"}, {"8 goroutines", "/impl:eight"}},
				rows: []work{
					{name: "1,000 tasks that sleep 1 ms", filter: "/case:sleepers"},
					{name: "30 tasks that sleep 5 ms", filter: "/case:fanout"},
					{name: "10 trivial tasks", filter: "/case:trivial"},
				},
			},
		},
	})
}
