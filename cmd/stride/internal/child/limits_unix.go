//go:build unix

package child

import (
	"os"
	"strings"
	"syscall"
)

// MostAtOnce is how many commands can run within the limit on open files, with or without an input.
func MostAtOnce(withInput bool) int {
	// spare is for the commands that are being started, the log, held output and looks at the machine.
	const spare = 32
	each := 4 // two outputs and a tether
	if withInput {
		each++
	}
	open, _ := os.ReadDir("/dev/fd")
	return max(1, (limit(syscall.RLIMIT_NOFILE)-len(open)-spare)/each)
}

// ArgumentRoom is how many bytes of arguments are safe to give one command, with a NUL after each.
func ArgumentRoom() int {
	const (
		usual = 128 << 10 // as xargs has it, and the least that Linux allows in all
		most  = 1 << 20   // of macOS
		// The kernel counts a pointer too, which makes an argument of one letter five times as large.
		swell = 5
	)
	env := os.Environ()
	all := min(max(limit(syscall.RLIMIT_STACK)/4, usual), most)
	return min(usual, (all-len(strings.Join(env, ""))-9*len(env)-4096)/swell)
}

func limit(resource int) int {
	const plenty = 1 << 30
	var l syscall.Rlimit
	if syscall.Getrlimit(resource, &l) != nil {
		return plenty
	}
	return int(min(l.Cur, plenty))
}
