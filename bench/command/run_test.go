//go:build unix

// Package command measures stride run beside xargs -P and GNU parallel, on real programs.
package command

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stride-go/stride/bench/internal/turns"
)

// A job is a command, and the items to give it.
type job struct {
	name    string
	args    []string
	items   []string
	count   int // for xargs -P: what someone who knew the job would give
	outputs int // bytes that all items print together
}

// BenchmarkRun gives stride the same command line for every job.
func BenchmarkRun(b *testing.B) {
	stride := build(b)
	for _, j := range []job{gzipJob(b), curlJob(b), sleepJob()} {
		contestants := map[string][]string{"stride": {stride, "run", "--"}, "xargs": {"xargs", "-n", "1", "-P", strconv.Itoa(j.count)}}
		for _, name := range turns.Order([]string{"stride", "xargs"}) {
			b.Run("case="+j.name+"/impl="+name, func(b *testing.B) {
				most := 0
				for b.Loop() {
					most = max(most, j.run(b, contestants[name]))
				}
				b.ReportMetric(float64(most), "processes")
			})
		}
	}
}

func build(b *testing.B) string {
	path := filepath.Join(b.TempDir(), "stride")
	if out, err := exec.Command("go", "build", "-o", path, "github.com/stride-go/stride/cmd/stride").CombinedOutput(); err != nil {
		b.Fatalf("%v\n%s", err, out)
	}
	return path
}

// run returns the most processes that the runner was seen to have at once.
func (j job) run(b *testing.B, runner []string) (most int) {
	var stdout, stderr bytes.Buffer
	cmd := exec.Command(runner[0], slices.Concat(runner[1:], j.args)...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(strings.Join(j.items, "\n")), &stdout, &stderr
	if err := cmd.Start(); err != nil {
		b.Fatal(err)
	}
	ended := make(chan error)
	go func() { ended <- cmd.Wait() }()
	var table parents
	for tick := time.Tick(50 * time.Millisecond); ; {
		select {
		case <-tick:
			table = table.refresh()
			most = max(most, table.children(cmd.Process.Pid))
		case err := <-ended:
			if err != nil || stdout.Len() != j.outputs {
				b.Fatalf("%v, with %d bytes of output for %d\n%s", err, stdout.Len(), j.outputs, &stderr)
			}
			return most
		}
	}
}

// parents maps the processes of a Linux system to their parents.
type parents map[string]string

// refresh reads only the new processes, so that counting takes little from the contestants.
func (old parents) refresh() parents {
	now := parents{}
	entries, _ := os.ReadDir("/proc")
	for _, e := range entries {
		pid := e.Name()
		if parent, ok := old[pid]; ok {
			now[pid] = parent
			continue
		}
		stat, _ := os.ReadFile("/proc/" + pid + "/stat")
		now[pid] = ""
		if fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:])); len(fields) > 1 {
			now[pid] = fields[1]
		}
	}
	return now
}

func (p parents) children(pid int) (n int) {
	for _, parent := range p {
		if parent == strconv.Itoa(pid) {
			n++
		}
	}
	return n
}

// gzipJob compresses files of text, of 50 to 500 KB.
func gzipJob(b *testing.B) job {
	cores := runtime.GOMAXPROCS(0)
	j := job{name: "gzip", args: []string{"gzip", "-kf"}, count: cores}
	dir, r := b.TempDir(), rand.New(rand.NewPCG(1, 2))
	words := rand.NewZipf(r, 1.1, 2, 50_000)
	for i := range 100 * cores {
		var text []byte
		for size := 50_000 + r.IntN(450_000); len(text) < size; {
			text = append(strconv.AppendUint(text, words.Uint64()*7919, 36), ' ')
		}
		path := filepath.Join(dir, strconv.Itoa(i))
		if err := os.WriteFile(path, text, 0o666); err != nil {
			b.Fatal(err)
		}
		j.items = append(j.items, path)
	}
	return j
}

// curlJob fetches from a server that works on 12 requests at once, for 100 ms each, and queues the rest.
func curlJob(b *testing.B) job {
	const capacity, service, requests = 12, 100 * time.Millisecond, 360
	places := make(chan struct{}, capacity)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		places <- struct{}{}
		time.Sleep(service)
		<-places
		fmt.Fprintln(w)
	}))
	b.Cleanup(server.Close)
	return job{
		name: "curl", args: []string{"curl", "-fsS", "--noproxy", "*"},
		items: slices.Repeat([]string{server.URL}, requests), count: 16, outputs: requests,
	}
}

func sleepJob() job {
	const n = 256
	return job{name: "short", args: []string{"sleep"}, items: slices.Repeat([]string{"0.2"}, n), count: n}
}
