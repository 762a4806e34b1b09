package main

func init() {
	labels := map[string]string{
		"/case": "Job", "/impl": "Runner", "/procs": "-P",
		"short": "256 sleeps", "stride": "stride run", "parallel": "GNU parallel",
	}
	nearBest := func(work, name string) target {
		return target{
			work: work, filter: "/case:" + name, unit: "jobs/s",
			ours: "/impl:stride", peer: "/impl:xargs", peerName: "the rate of a tuned `xargs -P`", want: atLeast(0.9),
		}
	}
	beside := func(work, name, unit, peer, peerName string, want goal) target {
		return target{work: work, filter: "/case:" + name, unit: unit, ours: "/impl:stride", peer: "/impl:" + peer, peerName: peerName, want: want}
	}
	register(suite{
		name:     "command",
		rounds:   6,
		commands: []command{goBench("./command", "-test.benchtime=1x")},
		tables: map[string]table{
			"targets": targets{
				nearBest("gzip", "gzip"),
				{work: "gzip, processes at once beyond 2 × cores", filter: "/case:gzip", ours: "/impl:stride", unit: "extra-processes", want: atMost(2)},
				nearBest("curl", "curl"),
				nearBest(labels["short"], "short"),
			},
			"costs": targets{
				beside("The runner's processor time for a job", "job", "own-ns", "xargs", "xargs's", atMost(1.5)),
				beside("The runner's processor time for a job", "job", "own-ns", "parallel", "GNU parallel's", atMost(0.2)),
				beside("`-X echo` on 2 million items", "fill", "", "xargs", "the time of `xargs -P`", atMost(1.5)),
				beside("`--pipe wc -l` on 79 MB", "pipe", "", "parallel", "GNU parallel", timesFaster(2)),
				{work: "`--resume` past a million jobs", filter: "/case:resume", ours: "/impl:stride", want: atMost(5e9)},
			},
			"job": byUnit{
				query{filter: "/case:job", rows: "/impl", labels: labels},
				[][2]string{{"Its own processor time", "own-ns"}, {"With that of `true`", "all-ns"}},
			},
			"rates": byUnit{
				query{filter: ".name:Run", rows: "/case,/impl,/procs@num", labels: labels},
				[][2]string{{"Jobs a second", "jobs/s"}, {"Most processes seen", "processes"}},
			},
		},
	})
}
