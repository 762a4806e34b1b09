//go:build unix

package command

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"
)

const (
	downloads    = 3000
	missingEvery = 25
	// Every so many files are large and sent slowly, so that a restart and a kill find some half done.
	slowEvery = 20
)

const nginxConfig = `daemon off; master_process off; pid pid; error_log error.log;
events {}
http {
	client_body_temp_path tmp; proxy_temp_path tmp; fastcgi_temp_path tmp; uwsgi_temp_path tmp; scgi_temp_path tmp;
	log_format short '$status $uri';
	access_log access.log short;
	limit_req_zone $server_port zone=quota:1m rate=60r/s;
	server {
		listen %s;
		root site;
		limit_req zone=quota burst=20 nodelay;
		limit_req_status 429;
		limit_rate 200k;
	}
}`

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// manualRecipe returns the download recipe of the manual.
func manualRecipe(t *testing.T) string {
	manual, err := os.ReadFile(root + "/docs/command.md")
	check(t, err)
	recipe := regexp.MustCompile(`(?s)## Downloading.*?sh\n(stride run.*?)\n` + "```").FindSubmatch(manual)
	if recipe == nil {
		t.Fatal("the manual has no recipe for downloading")
	}
	return string(recipe[1])
}

// makeSite writes the files to serve and the list of URLs, and returns the files by name.
func makeSite(t *testing.T, dir, address string) map[string][]byte {
	check(t, os.Mkdir(filepath.Join(dir, "site"), 0o777))
	files, urls, random := map[string][]byte{}, "", rand.NewChaCha8([32]byte{})
	for i := range downloads {
		name := fmt.Sprintf("f%d.bin", i)
		urls += "http://" + address + "/" + name + "\n"
		if i%missingEvery == 3 {
			continue
		}
		files[name] = make([]byte, 1+i*7%5000)
		if i%slowEvery == 0 {
			files[name] = make([]byte, 400<<10)
		}
		_, _ = random.Read(files[name])
		check(t, os.WriteFile(filepath.Join(dir, "site", name), files[name], 0o666))
	}
	check(t, os.WriteFile(filepath.Join(dir, "urls.txt"), []byte(urls), 0o666))
	return files
}

func TestDownloadThroughAQuotaMissingPagesARestartAndAKill(t *testing.T) {
	needLong(t)
	dir := t.TempDir()
	free, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	check(t, free.Close())
	files := makeSite(t, dir, free.Addr().String())
	check(t, os.WriteFile(filepath.Join(dir, "nginx.conf"), fmt.Appendf(nil, nginxConfig, free.Addr()), 0o666))

	var said bytes.Buffer
	launch := func(script string) *exec.Cmd {
		cmd := exec.CommandContext(t.Context(), "sh", "-c", "PATH=$PATH:/usr/sbin no_proxy=127.0.0.1; export no_proxy; exec "+script)
		cmd.Dir = dir
		if strings.HasPrefix(script, "stride") {
			cmd.Stderr = &said
		}
		check(t, cmd.Start())
		t.Cleanup(func() { _ = cmd.Wait() })
		return cmd
	}
	killAt := func(cmd *exec.Cmd, arrived int) {
		for deadline := time.Now().Add(3 * time.Minute); ; time.Sleep(100 * time.Millisecond) {
			if have, _ := os.ReadDir(filepath.Join(dir, "files")); len(have) >= arrived {
				break
			} else if time.Now().After(deadline) {
				t.Fatalf("only %d files have arrived", len(have))
			}
		}
		check(t, cmd.Process.Signal(syscall.SIGKILL))
		_ = cmd.Wait()
	}
	const nginx, downtime = "nginx -p . -e error.log -c nginx.conf", 5 * time.Second
	began := time.Now()
	server, first := launch(nginx), launch(manualRecipe(t))
	killAt(server, downloads/4)
	time.Sleep(downtime)
	launch(nginx)
	killAt(first, downloads/2)
	if err := launch(manualRecipe(t)).Wait(); err == nil {
		t.Error("the missing pages were no failure")
	}

	entries, err := os.ReadDir(filepath.Join(dir, "files"))
	check(t, err)
	if len(entries) != len(files) {
		t.Errorf("%d files have arrived, of %d", len(entries), len(files))
	}
	log, err := os.ReadFile(filepath.Join(dir, "log"))
	check(t, err)
	for name, want := range files {
		got, err := os.ReadFile(filepath.Join(dir, "files", name))
		if n := bytes.Count(log, []byte("/"+name+`"],"status":"succeeded"`)); !bytes.Equal(got, want) || n != 1 {
			t.Errorf("%s has %d of %d bytes, and succeeded %d times: %v", name, len(got), len(want), n, err)
		}
	}
	if want := fmt.Sprintf("stride: %d failed", downloads-len(files)); !strings.Contains(said.String(), want) || strings.Contains(said.String(), "still busy") {
		t.Errorf("want %q and no item given up, in:\n%s", want, &said)
	}
	requests, err := os.ReadFile(filepath.Join(dir, "access.log"))
	check(t, err)
	answers := func(status string) int { return bytes.Count(requests, []byte(status+" /")) }
	if answers("404") > 2*(downloads-len(files)) {
		t.Errorf("missing pages were asked for %d times in two runs", answers("404"))
	}
	t.Logf("%d files in %v; answers: %d of 200, %d of 404, %d of 429", len(files), time.Since(began).Round(time.Second), answers("200"), answers("404"), answers("429"))
}
