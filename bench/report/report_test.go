package main

import (
	"encoding/xml"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// sampleOutput has six rounds. At n=10 the machine's speed varies, and ours is
// three times as fast as the loop in five of them.
var sampleOutput = func() string {
	out := "cpu: Abacus\nBenchmarkSolo/impl=ours 1 5 ns/op 3145728 held-B\nBenchmarkSolo/impl=loop 1 50 ns/op\n"
	for i, ours := range []int{40, 10, 10, 20, 10, 10} {
		out += fmt.Sprintf(`# round %d
BenchmarkSum/n=10/impl=ours-2 1 %d ns/op 0 allocs/op 900 ok/s 0 p99-ns %d lost
BenchmarkSum/n=10/impl=loop-2 1 %d ns/op 1000 ok/s
BenchmarkSum/n=10/impl=hand-2 1 %d ns/op 500 ok/s
BenchmarkSum/n=1000/impl=ours-2 1 1000 ns/op 2 allocs/op 2000 ok/s
BenchmarkSum/n=1000/impl=loop-2 1 800 ns/op 1000 ok/s
`, i+1, ours, i/5, ours*(3+i/5), ours+i-2)
	}
	return out
}()

var sumQuery = query{filter: ".name:Sum", rows: "/n", cols: "/impl", labels: map[string]string{"/n": "Items", "ours": "stride"}}

func sampleResults(t *testing.T) results {
	t.Helper()
	rs, err := readResults(strings.NewReader(sampleOutput), "sample")
	if err != nil {
		t.Fatal(err)
	}
	return rs
}

func TestTables(t *testing.T) {
	sum := func(tg target) table {
		tg.work, tg.filter, tg.ours, tg.each = "w", ".name:Sum "+tg.filter, "/impl:ours", "/n"
		return targets{tg}
	}
	both := versus{
		ours: contestant{"stride", "/impl:ours"}, peers: []contestant{{"loop", "/impl:loop"}, {"the best", "/impl:(loop OR hand)"}, {"Rayon", "/impl:rayon"}},
		rows: []work{{name: "few", filter: "/n:10"}, {name: "many", filter: "/n:1000"}, {name: "once", filter: ".name:Solo"}},
	}
	for _, c := range []struct {
		table table
		want  string
	}{
		{both, `| Work | stride | Against loop | Against the best | Against Rayon |
|---|--:|--:|--:|--:|
| few | 10 ns | 3× (3–4) | 1.02× (0.9–1.3), no clear gap | – |
| many | 1 µs | **0.8×** | **0.8×** | – |
| once | 5 ns | too few rounds | too few rounds | – |
`},
		{pivot{sumQuery}, "| Items | stride | loop | hand |\n|---|--:|--:|--:|\n| 10 | 10 ns | 35 ns | 12.5 ns |\n| 1000 | 1 µs | 800 ns | – |"},
		{pivot{query{filter: "/gomaxprocs:1", rows: ".name", cols: "/impl", unit: "held-B"}}, "| Solo | 3 MiB |"},
		{byUnit{query{filter: "/n:10", rows: "/impl"}, [][2]string{{"Rate", "ok/s"}, {"Allocs", "allocs/op"}}}, "| impl | Rate | Allocs |\n|---|--:|--:|\n| ours | 900 | 0 |\n| loop | 1k | – |"},
		{sum(target{filter: "/n:10", peer: "/impl:loop", peerName: "a loop", want: timesFaster(3)}), "| at least 3× as fast as a loop | 3× (3–4) | met |"},
		{sum(target{filter: "/n:10", peer: "/impl:loop", want: timesFaster(3.5)}), "| 3× (3–4) | within the noise |"},
		{sum(target{peer: "-/impl:ours", want: timesFaster(1)}), "| 0.8×; worst of 2: n=1000 | **missed** |"},
		{sum(target{peer: "/impl:loop", want: atMost(1.1)}), "| 1.25×; worst of 2: n=1000 | **missed** |"},
		{sum(target{peer: "/impl:loop", want: atMost(1.1), slack: 200}), "plus 200 ns | 1×; worst of 2: n=1000 | met |"},
		{sum(target{peer: "-/impl:ours", unit: "ok/s", want: atLeast(0.95)}), "| 0.9×; worst of 2: n=10 | **missed** |"},
		{sum(target{unit: "lost", want: atMost(0)}), "| at most 0 | 1 | **missed** |"},
		{sum(target{filter: "/n:10", want: atMost(30)}), "| at most 30 ns | 10 ns (10 ns–40 ns) | within the noise |"},
		{sum(target{want: atMost(1500)}), "| at most 1.5 µs | 1 µs; worst of 2: n=1000 | met |"},
		{sum(target{unit: "p99-ns", want: atMost(1)}), "| 0 ns | met |"},
		{sum(target{peer: "/impl:rayon", want: timesFaster(1)}), "| – | not measured |"},
		{targets{{filter: ".name:Solo", ours: "/impl:ours", want: atMost(9)}}, "| 5 ns (one round) | met |"},
		{targets{{filter: ".name:Solo", ours: "/impl:ours", peer: "/impl:loop", want: timesFaster(1)}}, "| too few rounds | not measured |"},
	} {
		got, err := c.table.markdown(sampleResults(t))
		if err != nil || !strings.Contains(got, c.want) {
			t.Errorf("got %v\n%swant\n%s", err, got, c.want)
		}
	}
}

func TestAMistakenTableIsAnError(t *testing.T) {
	for want, tb := range map[string]table{
		"one cell":          pivot{query: query{filter: ".name:Sum", cols: "/impl"}},
		"no result matches": targets{{ours: "/impl:typo", want: atMost(1)}},
		"cannot be paired":  targets{{filter: "/impl:ours", ours: "/n:10", peer: ".name:Solo", want: atMost(1)}},
	} {
		if _, err := tb.markdown(sampleResults(t)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestChartsShowTheirFigures(t *testing.T) {
	for _, c := range []struct {
		chart chart
		want  []string
	}{
		{lines{query: sumQuery, title: "a < b", logY: true}, []string{"a < b", "stride", "hand", "100 ns"}},
		{lines{query: sumQuery}, []string{"0 ns"}},
	} {
		svg, err := c.chart.svg(sampleResults(t))
		if err != nil {
			t.Fatal(err)
		}
		var picture struct {
			Text []string `xml:"g>text"`
		}
		if err := xml.Unmarshal(svg, &picture); err != nil {
			t.Fatal(err)
		}
		for _, want := range c.want {
			if !slices.Contains(picture.Text, want) {
				t.Errorf("no %q among %q", want, picture.Text)
			}
		}
	}
}

// sampleBenchmark prints its round's number as its result.
const sampleBenchmark = `package p

import ("fmt"; "os"; "testing")

func TestOften(*testing.T)  { fmt.Println("BenchmarkOften 1", os.Getenv("BENCH_ROUND"), "ns/op") }
func TestSeldom(*testing.T) { fmt.Println("BenchmarkSeldom 1", os.Getenv("BENCH_ROUND"), "ns/op") }
`

func TestASuiteRewritesOnlyItsOwnBlocks(t *testing.T) {
	root := t.TempDir()
	put := func(name, text string) {
		if err := writeFile(filepath.Join(root, name), []byte(text)); err != nil {
			t.Fatal(err)
		}
	}
	get := func(name string) string {
		data, err := os.ReadFile(filepath.Join(root, name))
		if err != nil {
			t.Fatal(err)
		}
		return string(data)
	}
	const other = "<!-- begin other/t -->\nkept\n<!-- end -->\n"
	t.Setenv("GOWORK", "off")
	put("bench/go.mod", "module m\n")
	put("bench/p/p_test.go", sampleBenchmark)
	put("docs/a.md", "<!-- begin s/t -->\nstale\n<!-- end -->\n"+other+"<!-- begin s/machine -->\n<!-- end -->\n")
	s := suite{
		name:     "s",
		rounds:   3,
		commands: []command{goBench("./p", "-test.run=Often"), goBench("./p", "-test.run=Seldom").every(2)},
		tables:   map[string]table{"t": pivot{query: sumQuery}},
		charts:   map[string]chart{"c": lines{query: sumQuery}},
	}
	if err := s.run(root, io.Discard); err != nil {
		t.Fatal(err)
	}
	s.commands[1].flags = []string{"-unknown"}
	if err := s.run(root, io.Discard); err == nil {
		t.Error("a command that fails is no error")
	}
	const want = `# round 1
BenchmarkOften 1 0 ns/op
BenchmarkSeldom 1 0 ns/op
# round 2
BenchmarkOften 1 1 ns/op
# round 3
BenchmarkOften 1 2 ns/op
BenchmarkSeldom 1 1 ns/op
`
	if got := strings.ReplaceAll(get("bench/results/s.txt"), "PASS\n", ""); !strings.HasSuffix(got, want) {
		t.Errorf("saved\n%swant that of the run that succeeded\n%s", got, want)
	}
	put("bench/results/s.txt", sampleOutput)
	if err := s.render(root); err != nil {
		t.Fatal(err)
	}
	page := get("docs/a.md")
	if strings.Contains(page, "stale") || !strings.Contains(page, other) || !strings.Contains(page, "| 800 ns |") || !strings.Contains(page, "Abacus") {
		t.Errorf("the page is\n%s", page)
	}
	if !strings.Contains(get("docs/charts/s-c.svg"), "<svg") {
		t.Error("no chart")
	}
	if err := s.render(root); err != nil || get("docs/a.md") != page {
		t.Errorf("rendering again changed the page, or failed: %v", err)
	}
	for _, broken := range []string{"no marker\n", "<!-- begin s/t -->\nprose\n" + other} {
		put("docs/a.md", broken)
		if err := s.render(root); err == nil || get("docs/a.md") != broken {
			t.Errorf("%q: error %v, page %q", broken, err, get("docs/a.md"))
		}
	}
}
