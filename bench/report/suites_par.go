package main

// on sets the number of processors. With -test.cpu, b.Loop would run the first of a list at the default.
func on(procs string, r run) run {
	r.env = []string{"GOMAXPROCS=" + procs}
	return r
}

var parColumns = versus(
	[2]string{"par", "/impl:par"},
	[2]string{"a loop or `slices`", "/impl:(loop OR slices)"},
	[2]string{"Rayon", "/impl:rayon"},
)

// numbersAgainst has a row for each type and kind of key, and a column for each length and number of cores.
func numbersAgainst(peer string) table {
	at := func(name, filter string) column {
		return column{name: name, filter: filter + " /impl:par", against: filter + " /impl:" + peer}
	}
	return table{
		[]column{
			at("10,000, one core", "/n:10000"+oneCore),
			at("A million, one core", "/n:1000000"+oneCore),
			at("A million, two cores", "/n:1000000"+twoCores),
			at("Ten million, two cores", "/n:10000000"+twoCores),
		},
		[]row{{name: "%s, %s", filter: ".name:SortNumbers", each: "/type,/keys"}},
	}
}

// The name of a benchmark on one core does not say so.
const oneCore, twoCores = " -/gomaxprocs:2", " /gomaxprocs:2"

var par = suite{
	name: "par", pkg: "par",
	runs: []run{
		on("2", bench(6, "10ms", "^Benchmark(Map|Sum|Cheap)$/n=(100|10000|1000000)$", "-test.skip=//(hand|conc)")),
		// These calls take milliseconds, so a sample needs longer.
		on("2", bench(6, "50ms", "^BenchmarkFor$/work=5ms//(par|loop)|MapUneven")),
		on("2", bench(5, "10ms", "^BenchmarkSort(Func|Strings|By)?$/n=(100|10000|100000|1000000)$", "-test.skip=//hand")),
		on("2", bench(5, "10ms", "^BenchmarkSort(Keys|Text|ByKeys)$//n=(2000|[13]00000)$")),
		on("1", bench(5, "10ms", "^BenchmarkSortNumbers$///n=(10000|1000000)$")),
		on("2", bench(5, "10ms", "^BenchmarkSortNumbers$///n=1000000$")),
		// The longest sorts take most of the suite's time.
		on("2", bench(3, "10ms", "^BenchmarkSort(Strings|By)?$/n=(2000000|10000000)$", "-test.skip=//hand")),
		on("2", bench(3, "10ms", "^BenchmarkSortNumbers$///n=10000000$")),
	},
	tables: map[string]table{
		"speed": {parColumns, []row{
			{name: "`Map` of a hash, 100 items", filter: ".name:Map /n:100"},
			{name: "`Map` of a hash, a million items", filter: ".name:Map /n:1000000"},
			{name: "`Sum`, 10,000 int64", filter: ".name:Sum /n:10000"},
			{name: "`Sort`, 100 int64", filter: ".name:Sort /n:100 /gomaxprocs:2"},
			{name: "`Sort`, a million int64", filter: ".name:Sort /n:1000000 /gomaxprocs:2"},
			{name: "`Sort`, 100,000 strings", filter: ".name:SortStrings /n:100000"},
			{name: "`SortBy`, 100,000 records", filter: ".name:SortBy /n:100000"},
			{name: "`SortFunc`, a million int64", filter: ".name:SortFunc /n:1000000"},
		}},
		"numbers": {
			versus([2]string{"par", "/impl:par"}, [2]string{"NumPy", "/impl:numpy"}, [2]string{"Rayon", "/impl:rayon"}),
			[]row{
				{name: "10,000 random int64, one core", filter: "/type:int64 /keys:random /n:10000" + oneCore},
				{name: "A million random int64, one core", filter: "/type:int64 /keys:random /n:1000000" + oneCore},
				{name: "A million int32 of 16 values, one core", filter: "/type:int32 /keys:few /n:1000000" + oneCore},
				{name: "Ten million random %s, two cores", filter: "/keys:random /n:10000000" + twoCores, each: "/type"},
			},
		},
		"numpy": numbersAgainst("numpy"),
		"rayon": numbersAgainst("rayon"),
		"loops": {parColumns, []row{
			{name: "`%s` of %s", filter: ".name:(Map OR Sum)", each: ".name,/n"},
			{name: "`%s` of %s, cheapest function", filter: ".name:Cheap", each: "/call,/n"},
			{name: "`Map`, 40 adjacent items of 1 ms among 200,000", filter: ".name:MapUneven"},
		}},
		"uneven": {
			[]column{
				{name: "Against a loop", filter: "/impl:par", against: "/impl:loop"},
				{name: "The same on a function's first call", filter: "/impl:par-first-call", against: "/impl:loop"},
			},
			[]row{{name: "%s", filter: ".name:For /work:5ms", each: "/shape"}},
		},
		"sorts": {parColumns, []row{
			{name: "`Sort` of %s int64", filter: ".name:Sort /gomaxprocs:2", each: "/n"},
			{name: "`Sort` of %s strings", filter: ".name:SortStrings", each: "/n"},
			{name: "`SortBy` of %s records", filter: ".name:SortBy", each: "/n"},
			{name: "`SortFunc` of %s int64", filter: ".name:SortFunc", each: "/n"},
		}},
		"keys": {
			[]column{
				{name: "2,000, against `slices`", filter: "/n:2000 /impl:par", against: "/n:2000 /impl:slices"},
				{name: "Many, against `slices`", filter: "/n:(100000 OR 300000) /impl:par", against: "/n:(100000 OR 300000) /impl:slices"},
			},
			[]row{
				{name: "`Sort`, numbers: %s", filter: ".name:SortKeys /gomaxprocs:2", each: "/keys"},
				{name: "`Sort`, strings: %s", filter: ".name:SortText", each: "/keys"},
				{name: "`SortBy`: %s", filter: ".name:SortByKeys", each: "/keys"},
			},
		},
	},
}
