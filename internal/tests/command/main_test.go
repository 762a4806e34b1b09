//go:build unix

// Package command tests the stride command from outside, as a built program.
package command

import (
	"fmt"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"sync"
	"testing"
)

const (
	// root is the folder of the module that has the command.
	root = "../../.."
	// noExitPause spares each stride process the second that the race detector waits at exit.
	noExitPause = "atexit_sleep_ms=0"
)

var (
	bin        string // a folder at the front of PATH
	buildFlags []string
)

func TestMain(m *testing.M) {
	os.Setenv("GORACE", noExitPause)
	if signal.Ignored(os.Interrupt) {
		// In the background of a script SIGINT is ignored, which children inherit unless it is handled.
		signal.Notify(make(chan os.Signal, 1), os.Interrupt)
	}
	var err error
	if bin, err = os.MkdirTemp("", "stride-test"); err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(bin)
	os.Setenv("PATH", bin+string(os.PathListSeparator)+os.Getenv("PATH"))
	m.Run()
}

// needStride puts the command on PATH.
func needStride(t *testing.T) {
	t.Helper()
	if err := build(); err != nil {
		t.Fatal(err)
	}
}

// build is not part of TestMain, where go test would not see which files are read.
var build = sync.OnceValue(func() error {
	if _, err := goInRoot(append(append([]string{"build", "-o", bin}, buildFlags...), "./cmd/stride")...); err != nil {
		return err
	}
	return watchSources()
})

// watchSources opens the command's folders, so that go test does not reuse a cached
// result after a file in one of them has changed.
func watchSources() error {
	here, err := os.Getwd()
	if err != nil {
		return err
	}
	packages, err := goInRoot("list", "-deps", "-f", "{{if and .Module .Module.Main}}.{{slice .ImportPath (len .Module.Path)}}{{end}}", "./cmd/stride")
	if err != nil {
		return err
	}
	for dir := range strings.FieldsSeq(packages) {
		// No filepath.Join: go test heeds only the paths that begin with this module's folder.
		if _, err := os.ReadDir(here + "/" + root + "/" + dir); err != nil {
			return err
		}
	}
	return nil
}

// goInRoot leaves the workspace out, so that the command has the same dependencies as after go install.
func goInRoot(args ...string) (string, error) {
	var stderr strings.Builder
	cmd := exec.Command("go", append([]string{"-C", root}, args...)...)
	cmd.Env, cmd.Stderr = append(os.Environ(), "GOWORK=off"), &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%v: %w\n%s", cmd, err, &stderr)
	}
	return string(out), nil
}
