package main

func init() {
	// Not -test.cpu=1,2: under b.Loop, the first of a list runs at the default GOMAXPROCS.
	on := func(procs string, flags ...string) command {
		c := goBench("./par", append([]string{"-test.benchtime=10ms"}, flags...)...)
		c.env = []string{"GOMAXPROCS=" + procs}
		return c
	}
	const unpublished = "Map/n=10000000|//(hand|conc)"
	row := func(name, filter string) work { return work{name: name, filter: filter + twoCores} }
	register(suite{
		name: "par", rounds: 12,
		commands: []command{
			on("2", "-test.skip=^Benchmark(For|MapUneven)$|"+unpublished),
			// These calls take milliseconds, so a sample needs longer.
			on("2", "-test.bench=^BenchmarkFor$/work=5ms//(par|loop)|MapUneven", "-test.benchtime=50ms"),
			on("1", "-test.bench=^Benchmark(Cheap|SortKeys)$").every(2),
		},
		tables: map[string]table{
			"targets": parTargets(),
			"speed": versus{
				ours:  contestant{"par", "/impl:par"},
				peers: []contestant{{"a loop or `slices`", "/impl:(loop OR slices)"}, {"Rayon", "/impl:rayon"}},
				rows: []work{
					row("`Map` of a hash, 100 items", ".name:Map /n:100"),
					row("`Map` of a hash, 1M items", ".name:Map /n:1000000"),
					row("`Sum`, 10,000 int64", ".name:Sum /n:10000"),
					row("`Sort`, 100 int64", ".name:Sort /n:100"),
					row("`Sort`, 1M int64", ".name:Sort /n:1000000"),
					row("`Sort`, 100,000 strings", ".name:SortStrings /n:100000"),
					row("`Sort`, 100,000 lines of Go's source", ".name:SortText /keys:lines /n:100000"),
					row("`SortBy`, 100,000 records", ".name:SortBy /n:100000"),
					row("`SortFunc`, 1M int64", ".name:SortFunc /n:1000000"),
				},
			},
		},
	})
}

const twoCores = " /gomaxprocs:2"

func parTargets() targets {
	const ours, loop, std, rayon = "/impl:par", "/impl:loop", "/impl:slices", "/impl:rayon"
	const call = 500 // ns
	faster := func(work, filter, each, peer, peerName string, times float64) target {
		return target{work: work, filter: filter + twoCores, each: each, ours: ours, peer: peer, peerName: peerName, want: timesFaster(times)}
	}
	noSlower := func(work, filter, each, peer, peerName string) target {
		return target{work: work, filter: filter, each: each + ",/n,/gomaxprocs", ours: ours, peer: peer, peerName: peerName, want: atMost(1.1), slack: call}
	}
	first := faster("The same, on a function's first call", ".name:For", "/shape", loop, "the loop", 1.8)
	first.ours = "/impl:par-first-call"
	return targets{
		noSlower("Any loop, any size", ".name:(Cheap OR Map OR Sum)", ".name,/call", loop, "the loop's time"),
		faster("`For`, 5 ms of work, even or uneven", ".name:For", "/shape", loop, "the loop", 1.8),
		first,
		faster("`Map`, 40 adjacent items of 1 ms among 200,000", ".name:MapUneven", "", loop, "the loop", 1.8),
		faster("`Sum` of 50,000", ".name:Sum /n:50000", "", loop, "the loop", 5),
		faster("`Sum` of 10M", ".name:Sum /n:10000000", "", loop, "the loop", 1.5),
		faster("`Sum` of 1M", ".name:Sum /n:1000000", "", rayon, "Rayon", 1),
		faster("`Sum` of 100, 50,000 and 10M", ".name:Sum /n:(100 OR 50000 OR 10000000)", "/n", rayon, "Rayon", 1),
		faster("`Sort` of 10M int64", ".name:Sort /n:10000000", "", std, "`slices.Sort`", 12),
		faster("The same", ".name:Sort /n:10000000", "", rayon, "Rayon", 2),
		noSlower("`Sort` of numbers, any pattern", ".name:(Sort OR SortKeys)", "/keys", std, "`slices.Sort`'s time"),
		faster("`Sort` of 2M strings", ".name:SortStrings /n:2000000", "", rayon, "Rayon", 2),
		faster("`Sort` of URLs, paths, source text and more", ".name:SortText", "/keys,/n", std, "`slices.Sort`", 0.9),
		faster("`SortBy` of 2M records", ".name:SortBy /n:2000000", "", rayon, "Rayon", 1),
		faster("`SortBy`, other keys and 1 KiB records", ".name:SortByKeys", "/keys,/n", std, "`slices`", 0.9),
		faster("`SortFunc` of 1M int64", ".name:SortFunc /n:1000000", "", std, "`slices.SortFunc`", 1.8),
		noSlower("Sorts by a comparison, any pattern", ".name:(SortFunc OR SortFuncKeys)", "/call,/keys", std, "`slices`' time"),
	}
}
