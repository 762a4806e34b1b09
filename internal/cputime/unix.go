//go:build unix

package cputime

import (
	"syscall"
	"time"
)

func self() time.Duration { return used(syscall.RUSAGE_SELF) }

func children() time.Duration { return used(syscall.RUSAGE_CHILDREN) }

func used(who int) time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(who, &usage) // It fails only for a bad argument.
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
