package main

var rpc = suite{
	name: "rpc", pkg: "rpc",
	runs: []run{bench(1, "1x", "Flood")},
	tables: map[string]table{"flood": {
		[]column{
			{name: "Answered a second", unit: "goodput/s"},
			{name: "Urgent calls answered", unit: "urgent-%"},
			{name: "p99", unit: "p99-ns"},
		},
		[]row{
			{name: "stridegrpc, %s", filter: "/impl:stride", each: "/case"},
			{name: "Fixed(%s)", filter: "/impl:fixed", each: "/limit"},
			{name: "Bare grpc-go", filter: "/impl:bare"},
		},
	}},
}
