package main

func init() {
	perItem := func(work, filter, unit, ours, peer, peerName string) target {
		return target{work: work, filter: filter, unit: unit, ours: ours, peer: peer, peerName: peerName, want: atMost(1.5)}
	}
	healthy := func(call string) target {
		return target{
			work: "`PerKey` in `" + call + "`, speed of healthy keys", filter: "/keys:10000 /call:" + call, unit: "healthy/s",
			ours: "/sick:true", peer: "/sick:false", peerName: "their speed alone", want: atLeast(0.9),
		}
	}
	keyCost := func(call string) target {
		return perItem("`PerKey` in `"+call+"`, processor time", "/sick:false /call:"+call, "cpu-ns/item", "/keys:10000", "/keys:100", "that with 100 keys")
	}
	path := func(work, impl string) target {
		return target{work: work, filter: ".name:Path", ours: "/impl:" + impl, peer: "/impl:critical", peerName: "the critical path", want: atMost(1.1)}
	}
	register(suite{
		name: "items", rounds: 6,
		commands: []command{goBench("./items", "-test.run=.", "-test.benchtime=1x", "-full")},
		tables: map[string]table{
			"targets": targets{
				{work: "`Budget`, peak memory", filter: ".name:Parse", unit: "peak-B", ours: "/impl:budget", peer: "/impl:semaphore", peerName: "a semaphore's", want: atMost(1.25)},
				{work: "`Budget`, speed", filter: ".name:Parse", ours: "/impl:budget", peer: "/impl:semaphore", peerName: "a semaphore", want: timesFaster(0.95)},
				{work: "With `Buffer(1024)`, peak memory", filter: ".name:Parse", unit: "peak-B", ours: "/impl:buffer", peer: "/impl:semaphore", peerName: "a semaphore's", want: atMost(1.25)},
				{work: "With `Buffer(1024)`, speed", filter: ".name:Parse", ours: "/impl:buffer", peer: "/impl:semaphore", peerName: "a semaphore", want: timesFaster(0.95)},
				healthy("Each"), healthy("Walk"), keyCost("Each"), keyCost("Walk"),
				{work: "`PerKey`, memory of an idle key", filter: ".name:Idle", unit: "B/key", want: atMost(4096)},
				perItem("`Graph`, processor time for an item", ".name:Graph", "cpu-ns/item", "/n:1000000", "/n:100000", "that at a tenth of the size"),
				perItem("`Graph`, peak memory for an item", ".name:Graph", "peak-B/item", "/n:1000000", "/n:100000", "that at a tenth of the size"),
				path("`Graph`, time with 256 workers", "fixed"),
				path("`Graph`, time when self-sizing", "auto"),
			},
			"parse": byUnit{
				query{filter: ".name:Parse", rows: "/impl@(semaphore budget buffer stream)", labels: map[string]string{
					"/impl": "Parse", "semaphore": "Semaphore", "budget": "`Stream` with `Budget`", "buffer": "The same with `Buffer(1024)`", "stream": "`Stream` alone",
				}},
				[][2]string{{"Time", "ns/op"}, {"Processor time", "cpu-ns"}, {"Peak memory", "peak-B"}},
			},
		},
	})
}
