//go:build unix

package command

import (
	"flag"
	"os"
	"os/exec"
	"testing"
)

var long = flag.Bool("long", false, "run the tests that take long, and need curl, nginx and GNU parallel")

// needLong skips a test that is not one of the quick ones.
func needLong(t *testing.T) {
	t.Helper()
	if !*long {
		t.Skip("needs -long")
	}
	needStride(t)
}

// everyday is work of the kinds that GNU parallel's manual shows, and the same with stride run.
// Where stride is empty, it has no direct way.
var everyday = []struct{ name, parallel, stride string }{
	{"compress files", `parallel gzip -n ::: *.txt`, `stride run gzip -n ::: *.txt`},
	{"names from find", `find . -name '*.txt' -print0 | parallel -0 rm`, `find . -name '*.txt' -print0 | stride run -0 rm`},
	{"change an extension", `ls *.txt | parallel mv {} {.}.md`, `ls *.txt | stride run -m mv {} {.}.md`},
	{"flatten a tree", `parallel cp {} flat-{/} ::: src/*/*`, `stride run cp {} flat-{/} ::: src/*/*`},
	{"mirror a tree", `parallel 'mkdir -p out/{//}; wc -c < {} > out/{.}.n' ::: src/*/*`, `stride run --shell 'mkdir -p out/{//}; wc -c < {} > out/{.}.n' ::: src/*/*`},
	{"a pipeline for each file", `parallel 'sort -r {} | head -n 1 > {.}.top' ::: *.txt`, `stride run --shell 'sort -r {} | head -n 1 > {.}.top' ::: *.txt`},
	{"a file for each result", `parallel 'tr a-z A-Z < {} > {.}.up' ::: *.txt`, `stride run -o {.}.up sed 's/.*/\U&/' ::: *.txt`},
	{"a command in quotes", `parallel -k 'echo {} has $(wc -l < {}) lines' ::: *.txt`, `stride run -k --shell 'echo {} has $(wc -l < {}) lines' ::: *.txt`},
	{"a test", `parallel -k 'test -d {} || echo {}' ::: *`, `stride run -k --shell 'test -d {} || echo {}' ::: *`},
	{"arithmetic", `seq 5 | parallel -k 'echo $(({} * {}))'`, `seq 5 | stride run -k --shell 'echo $(({} * {}))'`},
	{"a function", `f() { echo "<$1>"; }; export -f f; parallel -k f ::: *.txt`, `f() { echo "<$1>"; }; export -f f; stride run -k --shell f ::: *.txt`},
	{"process substitution", `parallel -k 'diff <(sort {}) {} | wc -l' ::: *.txt`, `stride run -k --shell=bash 'diff <(sort {}) {} | wc -l' ::: *.txt`},
	{"a file of commands", `parallel -k < commands`, `stride run -k sh -c < commands`},
	{"every combination", `parallel -k echo {1}-{2} ::: a b ::: 1 2 3`, `stride run -k echo {1}-{2} ::: a b ::: 1 2 3`},
	{"every pair of files", `parallel -k cmp -s {1} {2} '&&' echo {} ';' : ::: *.txt ::: *.txt`, `stride run -k --shell cmp -s {1} {2} '&&' echo {} ';' : ::: *.txt ::: *.txt`},
	{"linked lists", `parallel cp ::: a.txt b.txt :::+ x y`, `stride run cp ::: a.txt b.txt :::+ x y`},
	{"lists from files", `parallel -k echo :::: a.txt b.txt`, `stride run -k echo :::: a.txt b.txt`},
	{"named lists", `parallel -k --header : echo {n}{unit} ::: n 1 2 ::: unit k M`, `stride run -k --header echo {n}{unit} ::: n 1 2 ::: unit k M`},
	{"columns", `parallel -k --colsep '\t' echo {2} {1} :::: table`, `stride run -k --colsep '\t' echo {2} {1} :::: table`},
	{"named columns", `parallel -k --colsep '\t' --header : echo {town} < table`, `stride run -k --colsep '\t' --header echo {town} < table`},
	{"numbered copies", `parallel cp {} copy{#} ::: *.txt`, `stride run cp {} copy{#} ::: *.txt`},
	{"tagged lines", `parallel -k --tag cat ::: *.txt`, `stride run -k --tag cat ::: *.txt`},
	{"two at a time", `seq 7 | parallel -k -n2 echo`, `seq 7 | stride run -k -n2 echo`},
	{"as many as fit", `seq 500 | parallel -X touch f{}.x`, `seq 500 | stride run -X touch f{}.x`},
	{"another mark", `parallel -k -I @ echo @ @ ::: a b`, `stride run -k -I @ echo @ @ ::: a b`},
	{"blocks of a stream", `seq 99999 | parallel -k --pipe --block 100k grep 00`, `seq 99999 | stride run -k --pipe --block 100k grep 00`},
	{"blocks with a header", `seq 99999 | parallel --pipe --header : --block 100k head -n 1 | uniq`, `seq 99999 | stride run --pipe --header --block 100k head -n 1 | uniq`},
	{"half the cores, gently", `seq 3 | parallel -k -r -j 50% --delay 0.1 echo`, `seq 3 | stride run -k -r -j 50% --rate 600/min echo`},
	{"a log to resume from", `for n in 2 4; do seq $n | parallel -k --joblog .log --resume echo; done`, `for n in 2 4; do seq $n | stride run -k --joblog .log --resume echo; done`},
	{"a slot for each device", `parallel -k -j1 'echo {%} {}' ::: a b`, `stride run -k -j1 --shell 'echo $STRIDE_SLOT {}' ::: a b`},
	{"an expression in Perl", `parallel -k echo '{= s/a/b/ =}' ::: *.txt`, ""},
	{"so many lines for each job", `seq 6 | parallel -k --pipe -N2 wc -l`, ""},
}

const (
	everydayFiles = `mkdir -p src/x 'src/y z'; echo 1 >src/x/m.c; echo 22 >'src/y z/n.c'
		printf 'pear\napple\n' >a.txt; printf 'fig\nkiwi\n' >b.txt; echo plum >"it's \$5; mine.txt"
		printf 'name\ttown\nAl Li\tOslo\n' >table; printf 'echo a | tr a b\necho c\n' >commands
`
	// listFiles follows each example, so that what it did to the files is compared too.
	listFiles = "\nfind . -type f ! -name .log -exec cksum {} + | sort"
)

func TestEverydayWorkGivesWhatGNUParallelGives(t *testing.T) {
	needLong(t)
	run := func(t *testing.T, script string) string {
		cmd := exec.CommandContext(t.Context(), "bash", "-ec", everydayFiles+script+listFiles)
		cmd.Dir, cmd.Env = t.TempDir(), append(os.Environ(), "PARALLEL_HOME="+t.TempDir())
		out, err := cmd.Output()
		if err != nil {
			t.Fatalf("%s: %v\n%s", script, err, out)
		}
		return string(out)
	}
	for _, e := range everyday {
		t.Run(e.name, func(t *testing.T) {
			if e.stride == "" {
				t.Skip("stride has no direct way")
			}
			if got, want := run(t, e.stride), run(t, e.parallel); got != want {
				t.Errorf("got\n%s\nwant\n%s", got, want)
			}
		})
	}
}
