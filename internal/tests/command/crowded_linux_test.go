package command

import (
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
)

// Others hold most of the user's processes, so stride learns of the limit only when a fork fails.
func TestJobsWaitWhenTheSystemAllowsNoMoreProcesses(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("only root can give the command a user whose processes are all known")
	}
	needStride(t)
	t.Parallel()
	if err := os.Chmod(bin, 0o755); err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), "bash", "-c", `
		for i in {1..60}; do sleep 100 >&- 2>&- & done
		(ulimit -u 100; exec stride run -j 100 --joblog /dev/stdout sleep ::: $(yes 0.1 | head -n 100)) 2>&1 | cat
		kill $(jobs -p)`)
	stranger := uint32(1<<30 + os.Getpid())
	cmd.Dir, cmd.SysProcAttr = "/", &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: stranger, Gid: stranger}}
	cmd.Env = append(os.Environ(), "GOMAXPROCS=2")
	out, err := cmd.Output()
	if n := strings.Count(string(out), `"tries":1}`); err != nil || n != 100 || strings.Count(string(out), `"succeeded"`) != n {
		t.Errorf("%d jobs ran once, and %v:\n%s", n, err, out)
	}
}
