package main

import "slices"

// These suites set stride before real servers and files.

var (
	limitedServers = []row{
		{name: "PostgreSQL, refuses over 20", filter: "/case:pg-refusing"},
		{name: "PostgreSQL, pool of 150", filter: "/case:pg-slow"},
		{name: "nginx, 4 at once", filter: "/case:nginx-conns"},
		{name: "nginx, 2,000 a second", filter: "/case:nginx-rate"},
	}
	wholeJobs = slices.Concat([]row{
		{name: "Download Go's source", filter: "/case:download"},
		{name: "The same, half done", filter: "/case:resumed"},
		{name: "Parse Go's source", filter: "/case:parse"},
		{name: "PostgreSQL, pages of 60", filter: "/case:pg-pages"},
	}, limitedServers)
)

var jobs = suite{
	name: "jobs", pkg: "downstream",
	runs: append(apart(1, "1x", "Jobs/case=%s", "(download|resumed)", "parse", "pg-pages", "pg-(refusing|slow)", "nginx"), bench(1, "1x", "Course")),
	tables: map[string]table{"speed": {
		[]column{
			{name: "Best count", filter: "/impl:best", unit: "workers"},
			{name: "Its time", filter: "/impl:best"},
			{name: "Its peak heap", filter: "/impl:best", unit: "peak-B"},
			{name: "stride's speed", filter: "/impl:stride", unit: "speed-%"},
			{name: "In flight", filter: "/impl:stride", unit: "in-flight"},
			{name: "Peak heap", filter: "/impl:stride", unit: "peak-B"},
		},
		wholeJobs,
	}},
	charts: map[string]chart{
		"jobs-counts": counts(wholeJobs),
		"course-limit": lines{
			title: "10,000 queries through a pool of 150 connections", xLabel: "Seconds", yLabel: "At once",
			filter: ".name:Course", key: "/at", unit: "places",
			series: [][2]string{{"stride's limit", "/line:limit"}, {"The pool's size", "/line:pool"}},
		},
	},
}

var steady = suite{
	name: "steady", pkg: "downstream",
	runs: []run{bench(1, "1x", "Steady")},
	tables: map[string]table{"speed": {
		[]column{
			{name: "Best count", filter: "/impl:best", unit: "workers"},
			{name: "Its tasks a second", filter: "/impl:best", unit: "goodput/s"},
			{name: "Its p99", filter: "/impl:best", unit: "p99-ns"},
			{name: "stride's speed", filter: "/impl:stride", unit: "speed-%"},
			{name: "In flight", filter: "/impl:stride", unit: "in-flight"},
			{name: "p99", filter: "/impl:stride", unit: "p99-ns"},
			{name: "failsafe-go's speed", filter: "/impl:failsafe", unit: "speed-%"},
			{name: "In flight", filter: "/impl:failsafe", unit: "in-flight"},
			{name: "p99", filter: "/impl:failsafe", unit: "p99-ns"},
		},
		slices.Concat(limitedServers, []row{
			{name: "PostgreSQL, 4 hot rows", filter: "/case:pg-hot-rows"},
			{name: "PostgreSQL, point reads", filter: "/case:pg-reads"},
			{name: "PostgreSQL, small commits", filter: "/case:pg-commits"},
			{name: "Hashing files", filter: "/case:hash"},
			{name: "Compressing files", filter: "/case:gzip"},
			{name: "Writes with fsync", filter: "/case:fsync"},
		}),
	}},
}

var outages = suite{
	name: "outages", pkg: "downstream",
	runs: []run{bench(1, "1x", "Outages")},
	tables: map[string]table{"jobs": {
		[]column{{name: "Items", unit: "items"}, {name: "Lost", unit: "lost"}, {name: "Refusals", unit: "refused"}, {name: "Best time", unit: "best-ns"}, {name: "Speed", unit: "speed-%"}},
		[]row{
			{name: "nginx, 60 a minute, in bursts of up to 60", filter: "/case:quota"},
			{name: "nginx, 60 a minute, no burst", filter: "/case:pace"},
			{name: "nginx, one of two backends always answers 503", filter: "/case:broken-backend"},
			{name: "nginx stopped for 20 s", filter: "/case:nginx-stopped"},
			{name: "PostgreSQL restarted", filter: "/case:pg-restarted"},
			{name: "Dialling refused for 20 s", filter: "/case:dial"},
		},
	}},
}

var nats = suite{
	name: "nats", pkg: "../contrib/stridenats",
	runs: []run{bench(1, "1x", "Shared")},
	tables: map[string]table{"shared": {
		[]column{{name: "Messages a second", unit: "messages/s"}, {name: "Calls at once, from all three", unit: "in-flight"}, {name: "Calls refused", unit: "refused-%"}},
		[]row{{name: "The service is %s beyond 16 calls", each: "/downstream"}},
	}},
}
