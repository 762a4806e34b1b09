package main

import (
	"encoding/xml"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// sampleResults has six rounds. At n=10 the machine's speed varies, and ours is
// three times as fast as the loop in five of them.
func sampleResults(t *testing.T) results {
	out := "cpu: Abacus\nBenchmarkSolo/impl=ours 1 5 ns/op 3145728 held-B\nBenchmarkSolo/impl=loop 1 50 ns/op\nBenchmarkBroken --- FAIL\n"
	for i, ours := range []int{40, 10, 10, 20, 10, 10} {
		out += fmt.Sprintf(`BenchmarkSum/n=10/impl=ours-2 1 %d ns/op 900 ok/s 0 p99-ns 95 speed-%% 0 stopped
BenchmarkSum/n=10/impl=loop-2 1 %d ns/op 1000 ok/s 49 speed-%% 1 stopped
BenchmarkSum/n=10/impl=hand-2 1 %d ns/op 500 ok/s
BenchmarkSum/n=1000/impl=ours-2 1 1000 ns/op
BenchmarkSum/n=1000/impl=loop-2 1 800 ns/op
`, ours, ours*(3+i/5), ours+i-2)
	}
	path := filepath.Join(t.TempDir(), "samples")
	write(t, path, out)
	rs, err := readResults(path)
	if err != nil {
		t.Fatal(err)
	}
	return rs
}

func TestTable(t *testing.T) {
	got, err := table{
		versus([2]string{"ours", "/impl:ours"}, [2]string{"a loop", "/impl:loop"}, [2]string{"the best", "/impl:(loop OR hand)"}, [2]string{"Rayon", "/impl:rayon"}),
		[]row{
			{name: "%s items", filter: ".name:Sum", each: "/n"},
			{name: "rate", filter: "/n:10", unit: "ok/s"},
			{name: "zero", filter: "/n:10", unit: "p99-ns"},
			{name: "once", filter: "/gomaxprocs:1"},
			{name: "size", filter: ".name:Solo", unit: "held-B"},
		},
	}.markdown(sampleResults(t), "sums")
	const want = `| | ours | Against a loop | Against the best | Against Rayon |
|---|--:|--:|--:|--:|
| 10 items | 10 ns | 3× (3–4) | 1.02× (0.9–1.3) | – |
| 1000 items | 1 µs | **0.8×** | **0.8×** | – |
| rate | 900 | **0.9×** | **0.9×** | – |
| zero | 0 ns | – | – | – |
| once | 5 ns | 10× | 10× | – |
| size | 3 MiB | – | – | – |

<sub>` + "`go run ./bench/report sums`; rounds: 6; Abacus"
	if err != nil || !strings.HasPrefix(got, want) {
		t.Errorf("got %v\n%s\nwant\n%s", err, got, want)
	}
}

func TestAMistakenRowIsAnError(t *testing.T) {
	for want, r := range map[string]row{
		"one cell":             {filter: ".name:Sum"},
		"no benchmark matches": {filter: "/impl:typo"},
		"no column":            {filter: ".name:Solo", unit: "typo"},
	} {
		_, err := table{[]column{{}}, []row{r}}.markdown(sampleResults(t), "")
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func TestCharts(t *testing.T) {
	for want, c := range map[string]chart{
		"&lt;49": counts{{name: "few", filter: "/n:10"}},
		"Ours":   lines{filter: ".name:Sum", key: "/n", unit: "ns/op", series: [][2]string{{"Ours", "/impl:ours"}}},
	} {
		svg, err := c.svg(sampleResults(t))
		if err != nil {
			t.Fatal(err)
		}
		if err := xml.Unmarshal(svg, new(struct{})); err != nil || !strings.Contains(string(svg), want) {
			t.Errorf("%T: got %v, want a picture with %q", c, err, want)
		}
		if _, err := c.svg(nil); err == nil {
			t.Errorf("%T was drawn from no results", c)
		}
	}
}

// One run fails. The other must still get all its rounds, and its table.
func TestASuiteKeepsWhatItMeasured(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "go.mod", "module m\ngo 1.26\n")
	write(t, "bench/p/p_test.go", `package p
import ("os"; "testing")
func BenchmarkGood(b *testing.B) { b.ReportMetric(float64(os.Getenv("BENCH_ROUND")[0]-'0'), "round") }
func BenchmarkBad(b *testing.B) { b.Fatal("broken") }`)
	for _, page := range pages {
		write(t, page, "top\n<!-- begin s/good -->old<!-- end -->\n<!-- begin s/bad -->kept<!-- end -->\n")
	}
	rounds := []column{{unit: "round"}}
	s := suite{
		name: "s", pkg: "p", runs: []run{bench(9, "1x", "Bad"), bench(9, "1x", "Good")},
		tables: map[string]table{"good": {rounds, []row{{name: "median", filter: ".name:Good"}}}, "bad": {rounds, []row{{filter: ".name:Bad"}}}},
	}
	if err := s.measure(5); err == nil || !strings.Contains(err.Error(), "Bad") {
		t.Errorf("measure returned %v, want the failure of Bad", err)
	}
	if err := s.render(); err == nil || !strings.Contains(err.Error(), "table bad") {
		t.Errorf("render returned %v, want the failure of table bad", err)
	}
	got := read(t, pages[0])
	if !regexp.MustCompile(`(?s)^top\n.*\| median \| 2 \|.*rounds: 5;.*-->kept<!--`).MatchString(got) || strings.Contains(got, "old") {
		t.Errorf("the page is\n%s", got)
	}
}

func TestPagesAndSuitesAgree(t *testing.T) {
	var marked, defined []string
	for _, page := range pages {
		for _, m := range regexp.MustCompile("(?m)^"+beginPrefix+`(\S+)`).FindAllStringSubmatch(read(t, "../../"+page), -1) {
			marked = append(marked, m[1])
		}
	}
	for _, s := range suites {
		for key, tb := range s.tables {
			defined = append(defined, s.name+"/"+key)
			// A filter or projection that does not parse panics.
			for _, r := range tb.rows {
				results{}.where(r.filter).split(r.each)
			}
			for _, c := range tb.columns {
				results{}.where(c.filter).where(c.against)
			}
		}
	}
	slices.Sort(marked)
	slices.Sort(defined)
	marked = slices.Compact(marked)
	if !slices.Equal(marked, defined) {
		t.Errorf("the pages have\n%s\nand the suites\n%s", marked, defined)
	}
}
