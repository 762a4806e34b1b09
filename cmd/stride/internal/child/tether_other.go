//go:build unix && !linux

package child

import "syscall"

// Only Linux can end a group when this process is killed.

func dieWithParent(*syscall.SysProcAttr) {}

func tether(int) (release func()) { return func() {} }
