//go:build unix

package machine

import (
	"fmt"
	"os/exec"
	"strings"
)

// askPS reads the process table where only ps may see the state of threads, as on macOS and FreeBSD.
func askPS() (table []process, err error) {
	out, err := exec.Command("/bin/ps", "-A", "-o", "pid=", "-o", "ppid=", "-o", "rss=", "-o", "state=").Output()
	if err != nil {
		return nil, fmt.Errorf("ps: %w", err)
	}
	for line := range strings.Lines(string(out)) {
		var p process
		var state string
		if _, err := fmt.Sscan(line, &p.pid, &p.parent, &p.resident, &state); err != nil {
			return nil, fmt.Errorf("ps printed %q: %w", line, err)
		}
		p.resident, p.exited = p.resident<<10, state[0] == 'Z'
		if state[0] == 'R' {
			p.runnable = 1
		}
		table = append(table, p)
	}
	return table, nil
}
