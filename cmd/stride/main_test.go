//go:build unix

package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/stride-go/stride/cmd/stride/internal/child"
)

// noExitPause spares each stride process the second that the race detector waits at exit.
const noExitPause = "atexit_sleep_ms=0"

func TestMain(m *testing.M) {
	os.Setenv("GORACE", noExitPause)
	if filepath.Base(os.Args[0]) != "stride" && signal.Ignored(os.Interrupt) {
		// In the background of a script SIGINT is ignored, which children inherit unless it is handled.
		signal.Notify(make(chan os.Signal, 1), os.Interrupt)
	}
	testscript.Main(m, map[string]func(){"stride": main})
}

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata",
		RequireExplicitExec: true,
		Cmds:                map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "json": checkJSON, "shell": shell},
		Setup: func(env *testscript.Env) error {
			env.Setenv("GORACE", noExitPause)
			return nil
		},
	})
}

// exits STATUS CMD [ARG...] is exec for a command that must fail with that status.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	err := ts.Exec(args[1], args[2:]...)
	if code, exited := child.ExitCode(err); !exited || strconv.Itoa(code) != args[0] {
		ts.Fatalf("want exit status %s, got %v", args[0], err)
	}
}

// shell [STATUS] SCRIPT is exec, or exits, for sh -c.
func shell(ts *testscript.TestScript, _ bool, args []string) {
	if len(args) == 1 {
		args = []string{"0", args[0]}
	}
	exits(ts, false, []string{args[0], "sh", "-c", args[1]})
}

// json PATH REGEXP matches a value, such as points.0.workers, of the JSON on standard output.
func checkJSON(ts *testscript.TestScript, _ bool, args []string) {
	var value any
	ts.Check(json.Unmarshal([]byte(ts.ReadFile("stdout")), &value))
	for key := range strings.SplitSeq(args[0], ".") {
		if i, err := strconv.Atoi(key); err == nil {
			value = value.([]any)[i]
		} else {
			value = value.(map[string]any)[key]
		}
	}
	if !regexp.MustCompile("^(" + args[1] + ")$").MatchString(fmt.Sprint(value)) {
		ts.Fatalf("%s is %v, want %s", args[0], value, args[1])
	}
}

func TestVersionIsWhatTheBuildRecorded(t *testing.T) {
	commit := debug.BuildSetting{Key: "vcs.revision", Value: "0123456789abcdef0123"}
	for _, c := range []struct {
		module   string
		settings []debug.BuildSetting
		want     string
	}{
		{"v1.2.3", []debug.BuildSetting{commit}, "v1.2.3"},
		{"v0.0.0-20260101000000-0123456789ab", nil, "v0.0.0-20260101000000-0123456789ab"},
		{"(devel)", []debug.BuildSetting{commit, {Key: "vcs.modified", Value: "false"}}, "devel-0123456789ab"},
		{"(devel)", []debug.BuildSetting{commit, {Key: "vcs.modified", Value: "true"}}, "devel-0123456789ab+dirty"},
		{"(devel)", nil, "devel-unknown"},
	} {
		if got := sourceVersion(&debug.BuildInfo{Main: debug.Module{Version: c.module}, Settings: c.settings}); got != c.want {
			t.Errorf("module %s with %v: got %s, want %s", c.module, c.settings, got, c.want)
		}
	}
}
