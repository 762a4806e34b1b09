package child

import (
	"syscall"

	"golang.org/x/sys/unix"
)

// dieWithParent covers the command until it is tethered. It would not reach its descendants.
func dieWithParent(attr *syscall.SysProcAttr) { attr.Pdeathsig = syscall.SIGKILL }

// A line is a pipe that only this process holds, and never uses. When one end of a pipe
// is closed, the kernel signals the owner of the other. Both ends are set to send SIGKILL,
// so however this process dies, the group that owns them dies with it.
type line [2]int

var spareLines spares[line]

// tether makes a process group die with this process, until release is called.
func tether(group int) (release func()) {
	l, ok := takeLine()
	if !ok {
		return func() {}
	}
	l.set(unix.F_SETOWN, -group)
	return func() {
		l.set(unix.F_SETOWN, 0)
		spareLines.put(l)
	}
}

func takeLine() (l line, ok bool) {
	l, ok = spareLines.get()
	if ok {
		return l, true
	}
	if privatePipe(l[:]) != nil {
		return l, false
	}
	l.set(unix.F_SETSIG, int(unix.SIGKILL))
	l.set(unix.F_SETFL, unix.O_ASYNC)
	// Buffers count against the user's allowance for pipes, beyond which new ones are tiny.
	_, _ = unix.FcntlInt(uintptr(l[0]), unix.F_SETPIPE_SZ, 1)
	return l, true
}

// set ignores errors: a kernel that lacks this still has dieWithParent.
func (l line) set(command, value int) {
	for _, fd := range l {
		_, _ = unix.FcntlInt(uintptr(fd), command, value)
	}
}
