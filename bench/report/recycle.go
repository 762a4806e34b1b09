package main

func init() {
	beatsSyncPool := func(work, filter string, times float64) target {
		return target{
			work: work, filter: filter, each: "/goroutines",
			ours: "/impl:recycle", peer: "/impl:syncpool", peerName: "sync.Pool", want: timesFaster(times),
		}
	}
	const collections = "/case,/collections"
	beatsBoth := func(work, unit string) target {
		return target{
			work: work, filter: ".name:Collected", unit: unit, each: collections,
			ours: "/impl:recycle", peer: "/impl:(syncpool OR none)", peerName: "sync.Pool and no pool", want: timesFaster(1),
		}
	}
	register(suite{
		name: "recycle", rounds: 18,
		commands: []command{
			goBench("./recycle", "-test.benchmem", "-test.bench=Collected", "-test.benchtime=40x"),
			goBench("./recycle", "-test.benchmem", "-test.skip=Collected|Mixed", "-test.benchtime=40ms"),
			goBench("./recycle", "-test.bench=Mixed", "-test.benchtime=100ms").every(3),
		},
		tables: map[string]table{
			"targets": targets{
				beatsSyncPool("Get and Put", ".name:Reuse /case:single", 1.1),
				beatsSyncPool("Bursts of 64", ".name:Reuse /case:burst", 1.8),
				beatsSyncPool("One gets, another puts", ".name:HandOver", 1),
				beatsBoth("A burst after forced collections", "burst-ns"),
				beatsBoth("The same, with the collections' own time", ""),
				{work: "The same, allocations a burst", filter: ".name:Collected", each: collections, ours: "/impl:recycle", unit: "allocs/op", want: atMost(0)},
				{work: "Slices by value, allocations", filter: ".name:Slice", each: "/impl", ours: "/impl:(recycle OR bytes)", unit: "allocs/op", want: atMost(0)},
				{
					work: "Mixed sizes in `Bytes`, heap retained", filter: ".name:Mixed", unit: "retained-B",
					ours: "/impl:bytes", peer: "/impl:syncpool", peerName: "sync.Pool", want: atMost(0.25),
				},
			},
			"speed": versus{
				ours:  contestant{"`recycle.Pool`", "/impl:recycle"},
				peers: []contestant{{"sync.Pool", "/impl:syncpool"}, {"bytebufferpool", "/impl:bytebufferpool"}, {"no pool", "/impl:none"}},
				rows: []work{
					{name: "1 KiB, one at a time", filter: "/case:single /goroutines:1"},
					{name: "1 KiB, 16 at a time with pauses of 100 µs", filter: ".name:Seldom"},
					{name: "16 bytes, one at a time", filter: ".name:Small"},
				},
			},
		},
	})
}
