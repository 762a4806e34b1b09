//go:build windows

package cputime

import (
	"syscall"
	"time"
)

func children() time.Duration { return 0 }

func self() time.Duration {
	var created, exited, kernel, user syscall.Filetime
	process, _ := syscall.GetCurrentProcess()                               // It returns a constant.
	_ = syscall.GetProcessTimes(process, &created, &exited, &kernel, &user) // It fails only for a bad handle.
	span := func(t syscall.Filetime) time.Duration {
		return (time.Duration(t.HighDateTime)<<32 | time.Duration(t.LowDateTime)) * 100
	}
	return span(kernel) + span(user)
}
