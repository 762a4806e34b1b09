//go:build unix

package command

import (
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestScripts(t *testing.T) {
	needStride(t)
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
	code := 0
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(code) != args[0] {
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
