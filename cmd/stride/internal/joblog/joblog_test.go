package joblog

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// sample must never change: it stands for the logs that users have.
var sample = string(must(os.ReadFile("testdata/v1.jsonl")))

func left(d *Done, list ...string) (todo string) {
	sieve := d.Sieve()
	for i, text := range list {
		if seq, ok := sieve.Next(text, i+1); ok {
			todo += fmt.Sprintf("%s=%d ", text, seq)
		}
	}
	return todo
}

func resume(t *testing.T, text string) (path string, log *Log, done *Done, err error) {
	path = filepath.Join(t.TempDir(), "log")
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	log, done, err = Open(path, true)
	if err == nil {
		t.Cleanup(func() { log.Close() })
	}
	return path, log, done, err
}

func TestTheSampleIsReadHoweverItWasSaved(t *testing.T) {
	for name, text := range map[string]string{
		"as written":       sample,
		"CRLF and BOM":     "\ufeff" + strings.ReplaceAll(sample, "\n", "\r\n\r\n"),
		"with a new field": strings.ReplaceAll(sample, `"tries"`, `"new":[1],"tries"`),
		"after a crash":    sample + "\x00\x00",
	} {
		_, _, done, err := resume(t, text)
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		if got := left(done, "a&b.txt", "bad", "caf\xe9", "x", "cut", "held"); got != "bad=2 cut=4 held=5 " {
			t.Errorf("%s: %q are left", name, got)
		}
	}
}

func TestTheSampleIsWhatIsWritten(t *testing.T) {
	path, log, _, _ := resume(t, "")
	for line := range strings.Lines(sample) {
		var e Entry
		if err := json.Unmarshal([]byte(line), &e); err != nil {
			t.Fatal(err)
		}
		if e.Base64 {
			e.Items = []string{"caf\xe9", "x"}
		}
		if err := log.Add(e); err != nil {
			t.Fatal(err)
		}
	}
	if got := string(must(os.ReadFile(path))); got != sample {
		t.Errorf("got:\n%s", got)
	}
}

func TestALogMayBeTornAnywhere(t *testing.T) {
	first := strings.Index(sample, "\n")
	for cut := range first + 10 {
		path, log, _, err := resume(t, sample[:cut])
		if err == nil {
			err = log.Add(Entry{key: key{Items: []string{"next"}, Status: Succeeded}})
		}
		if err != nil {
			t.Fatalf("at %d: %v", cut, err)
		}
		if got := left(must(Read(path)), "a&b.txt", "next"); (got == "") != (cut >= first) || strings.Contains(got, "next") {
			t.Errorf("at %d: %q are left", cut, got)
		}
	}
}

func TestWhatCannotBeReadIsLeftAsItIs(t *testing.T) {
	for text, want := range map[string]string{
		sample + `{"v":2,"items":{}}`: "line 6 has format 2",
		"{\"v\":1,\"se\n" + sample:    "line 1 is not an entry",
		"notes":                       "line 1 is not an entry",
		`{"v":1}`:                     "line 1 is not an entry",
	} {
		path, _, _, err := resume(t, text)
		if err == nil || !strings.Contains(err.Error(), want) || string(must(os.ReadFile(path))) != text {
			t.Errorf("got %v, want %q and no change", err, want)
		}
	}
}

func TestEqualItemsGetTheNumbersThatAreUnused(t *testing.T) {
	_, _, done, _ := resume(t, `{"v":1,"seq":4,"items":["x"],"status":"succeeded"}
{"v":1,"seq":2,"items":["x"],"status":"succeeded"}`)
	if got := left(done, "x", "x", "x", "x", "x"); got != "x=3 x=1 x=5 " {
		t.Errorf("%q are left", got)
	}
}

func TestAnyBytesComeBackAsTheyWere(t *testing.T) {
	path := filepath.Join(t.TempDir(), "log")
	pieces := []string{"a", "é", "\xff", "\n", `"`, `\`, "\u2028", "}", `"],"status":"succeeded",`}
	r := rand.New(rand.NewPCG(1, 1))
	for i := range 200 {
		text := ""
		for range i / 2 % 12 {
			text += pieces[r.IntN(len(pieces))]
		}
		status := []Status{Succeeded, Failed}[i%2]
		os.Remove(path)
		log, _, err := Open(path, false)
		if err == nil {
			err = errors.Join(log.Add(Entry{key: key{Items: []string{text}, Status: status}}), log.Close())
		}
		if err != nil {
			t.Fatal(err)
		}
		if got := left(must(Read(path)), text); (got == "") != (status == Succeeded) {
			t.Fatalf("%q is left of %q, which %s", got, text, status)
		}
	}
}

// Lists are edited at random between runs in which jobs fail at random.
func TestNoNumberGoesToTwoItems(t *testing.T) {
	for seed := range uint64(200) {
		r := rand.New(rand.NewPCG(seed, 2))
		var log strings.Builder
		owners, spent := map[int]string{}, map[int]bool{}
		for range 5 {
			done, _, err := read(strings.NewReader(log.String()))
			if err != nil {
				t.Fatal(err)
			}
			sieve, inRun := done.Sieve(), map[int]bool{}
			for position := range r.IntN(12) {
				text := fmt.Sprint(r.IntN(8))
				seq, todo := sieve.Next(text, position+1)
				if !todo {
					continue
				}
				if owner, used := owners[seq]; used && owner != text || spent[seq] || inRun[seq] {
					t.Fatalf("seed %d: %q gets %d after\n%s", seed, text, seq, &log)
				}
				status := []Status{Succeeded, Failed}[r.IntN(2)]
				owners[seq], spent[seq], inRun[seq] = text, status == Succeeded, true
				fmt.Fprintf(&log, `{"v":1,"seq":%d,"items":[%q],"status":%q}`+"\n", seq, text, status)
			}
		}
	}
}

func TestEffectsComeBack(t *testing.T) {
	path, log, _, _ := resume(t, "")
	for i, effect := range []Effect{
		{Command: "old", Printed: 5},
		{Command: "c", Output: "caf\xe9"},
		{Command: "c", Printed: 2, Output: "all", End: 7, Place: 9},
		{Command: "c", Printed: 3, Output: "all", End: 10, Place: 4},
	} {
		if err := log.Add(Entry{key: key{Seq: i + 1, Items: []string{"x"}, Status: Succeeded}, Exit: new(0), Effect: effect}); err != nil {
			t.Fatal(err)
		}
	}
	if err := log.AddSorted(); err != nil {
		t.Fatal(err)
	}
	d := must(Read(path))
	want := SharedFile{Path: "all", End: 10, Pieces: []Piece{{4, 5, 3}, {9, 8, 2}}, Sorting: true}
	if d.Command != "c" || d.Printed != 10 || d.Unknown || !d.Files["caf\xe9"] || !reflect.DeepEqual(d.Shared, want) {
		t.Errorf("got %+v", d)
	}
}
