package main

import "slices"

// These suites time stride's own work.

var calls = suite{
	name: "calls", pkg: "calls",
	runs: slices.Concat(
		apart(12, "100ms", "%s", "Map/n=10000$", "Map/n=1000000$", "Stream", "Each/case=trivial"),
		apart(6, "200ms", "Each/case=%s$", "5x1ms", "50x2ms", "200x20ms", "busy", "pages", "first"),
	),
	tables: map[string]table{
		"each": {
			versus([2]string{"`Each`", "/impl:stride"}, [2]string{"an unlimited errgroup", "/impl:errgroup"}, [2]string{"a fixed count", "/impl:fixed"}),
			[]row{
				{name: "10 trivial tasks", filter: "/case:trivial"},
				{name: "50 waits of 2 ms", filter: "/case:50x2ms"},
				{name: "200 waits of 20 ms", filter: "/case:200x20ms"},
				{name: "30 waits of 20 ms, with the processors busy", filter: "/case:busy"},
				{name: "A page of 60 queries; the fixed count is the best, 4", filter: "/case:pages"},
				{name: "1,000 waits of 1 ms, first call; the fixed count is 8", filter: "/case:first"},
			},
		},
		"cost": {
			[]column{
				{name: "`Each`", filter: "/impl:stride"},
				{name: "Unlimited errgroup", filter: "/impl:errgroup"},
				{name: "Against it", filter: "/impl:stride", against: "/impl:errgroup"},
			},
			[]row{
				{name: "10 trivial tasks, bytes allocated", filter: "/case:trivial", unit: "B/op"},
				{name: "5 waits of 1 ms, bytes allocated", filter: "/case:5x1ms", unit: "B/op"},
				{name: "200 waits of 20 ms, bytes allocated", filter: "/case:200x20ms", unit: "B/op"},
				{name: "200 waits of 20 ms, processor time", filter: "/case:200x20ms", unit: "cpu-ns/op"},
			},
		},
		"trivial": {
			versus([2]string{"stride", "/impl:stride"}, [2]string{"conc's `iter.Map`", "/impl:conc"}, [2]string{"rill's `OrderedMap`", "/impl:rill"}),
			[]row{
				{name: "`Map`, 10,000 trivial items", filter: ".name:Map /n:10000"},
				{name: "`Map`, a million", filter: ".name:Map /n:1000000"},
				{name: "Ordered `Stream`, for each trivial item", filter: ".name:Stream"},
			},
		},
	},
}

var poolColumns = versus(
	[2]string{"`Pool`", "/impl:stride"},
	[2]string{"a channel pool", "/impl:channel"},
	[2]string{"the best library", "/impl:(errgroup OR ants OR pond OR conc OR gopool)"},
	[2]string{"`go` for each", "/impl:go"},
)

var pool = suite{
	name: "pool", pkg: "pool",
	runs: []run{bench(9, "40ms", "Tasks|Life|Wake"), bench(1, "1x", "Peak")},
	tables: map[string]table{
		"speed": {poolColumns, []row{
			{name: "Empty task, 10 workers", filter: "/case:empty /submitters:1 /workers:10"},
			{name: "1 µs of computing, 10 workers", filter: "/case:1us /workers:10"},
			{name: "Wait of 1 ms, 1,000 workers", filter: "/case:sleep /workers:1000"},
			{name: "Wait of 1 ms, no count given", filter: "/case:sleep /workers:any"},
			{name: "One task into an idle pool, time to start", filter: ".name:Wake", unit: "median-ns"},
		}},
		"more": {poolColumns, []row{
			{name: "Empty task, 2 workers", filter: "/case:empty /workers:2"},
			{name: "Empty task, no count given", filter: "/case:empty /workers:any"},
			{name: "Empty task, 10 workers, 16 submitters", filter: "/case:empty /submitters:16 /workers:10"},
			{name: "A new pool of 10, 10,000 empty tasks, shut down", filter: ".name:Life"},
			{name: "One task into an idle pool, p99 of the time to start", filter: ".name:Wake", unit: "p99-ns"},
		}},
		"memory": {[]column{{name: "Peak heap and stacks", unit: "peak-B"}}, []row{{name: "%s", filter: ".name:Peak", each: "/impl"}}},
	},
}

var recycleColumns = versus(
	[2]string{"recycle", "/impl:(recycle OR bytes)"},
	[2]string{"`sync.Pool`", "/impl:syncpool"},
	[2]string{"bytebufferpool", "/impl:bytebufferpool"},
	[2]string{"no pool", "/impl:none"},
)

var recycle = suite{
	name: "recycle", pkg: "recycle",
	runs: []run{bench(9, "30ms", "Reuse|Seldom|HandOver|Small"), bench(9, "40x", "Collected"), bench(1, "1x", "Mixed")},
	tables: map[string]table{
		"speed": {recycleColumns, []row{
			{name: "1 KiB, one at a time", filter: "/case:single /goroutines:1"},
			{name: "1 KiB, 64 at a time", filter: "/case:burst /goroutines:1"},
			{name: "1 KiB, 16 at a time with pauses of 100 µs", filter: ".name:Seldom"},
			{name: "16 bytes, one at a time", filter: ".name:Small"},
		}},
		"more": {recycleColumns, []row{
			{name: "1 KiB, one at a time on 16 goroutines", filter: "/case:single /goroutines:16"},
			{name: "1 KiB, 64 at a time on 16 goroutines", filter: "/case:burst /goroutines:16"},
			{name: "One goroutine gets, another puts", filter: ".name:HandOver"},
			{name: "A burst of %s after collections", filter: ".name:Collected", unit: "burst-ns", each: "/case"},
			{name: "A burst of %s, with the collections' time", filter: ".name:Collected", each: "/case"},
			{name: "Mixed sizes in `Bytes`, heap retained", filter: ".name:Mixed", unit: "retained-B"},
		}},
	},
}

var items = suite{
	name: "items", pkg: "items",
	runs: []run{
		bench(3, "1x", "Machine", "-full", "-test.run=Parse"),
		bench(1, "1x", "Machine", "-full", "-test.run=PerKey/Each|Idle|Graph|Path"),
	},
	tables: map[string]table{
		"budget": {
			[]column{{name: "Time"}, {name: "Processor time", unit: "cpu-ns"}, {name: "Peak memory", unit: "peak-B"}},
			[]row{
				{name: "Goroutines under a semaphore", filter: "/impl:semaphore"},
				{name: "`Stream` with `Budget`", filter: "/impl:budget"},
				{name: "The same with `Buffer(1024)`", filter: "/impl:buffer"},
				{name: "`Stream` alone", filter: "/impl:stream"},
			},
		},
		"keys": {
			[]column{{name: "Healthy items a second", unit: "healthy/s"}, {name: "Processor time for each", unit: "cpu-ns/item"}, {name: "Memory for each", unit: "B/key"}},
			[]row{
				{name: "%s healthy keys", filter: "/call:Each /sick:false", each: "/keys"},
				{name: "10000 keys, of which 200 are sick", filter: "/call:Each /sick:true"},
				{name: "Idle keys", filter: ".name:Idle"},
			},
		},
		"graph": {
			[]column{{name: "Processor time for an item", unit: "cpu-ns/item"}, {name: "Peak memory for an item", unit: "peak-B/item"}, {name: "Virtual time"}},
			[]row{
				{name: "%s empty tasks", filter: ".name:Graph", each: "/n"},
				{name: "Tasks that wait: the critical path", filter: "/impl:critical"},
				{name: "Tasks that wait: `Graph` with no count given", filter: "/impl:auto"},
			},
		},
	},
}

var commandColumns = versus([2]string{"`stride run`", "/impl:stride"}, [2]string{"`xargs -P`", "/impl:xargs"}, [2]string{"GNU parallel", "/impl:parallel"})

var command = suite{
	name: "command", pkg: "command",
	runs: []run{bench(3, "1x", "Cost", "-test.skip=Cost/resume"), bench(1, "1x", "Cost/resume"), bench(3, "1x", "Run")},
	tables: map[string]table{
		"speed": {commandColumns, []row{
			{name: "gzip of many files", filter: "/case:gzip"},
			{name: "curl, to a server that takes 12 at once", filter: "/case:curl"},
			{name: "256 sleeps of 0.2 s", filter: "/case:short"},
			{name: "The runner's own processor time for a job", filter: "/case:job", unit: "own-ns"},
		}},
		"more": {commandColumns, []row{
			{name: "Processor time for a job, with that of `true`", filter: "/case:job", unit: "all-ns"},
			{name: "`-X echo` on 2 million items", filter: "/case:fill"},
			{name: "`--pipe wc -l` on 79 MB", filter: "/case:pipe"},
			{name: "`--resume` past a million jobs", filter: "/case:resume"},
			{name: "Most processes seen, %s", filter: ".name:Run /case:(gzip OR curl)", unit: "processes", each: "/case"},
		}},
	},
}
