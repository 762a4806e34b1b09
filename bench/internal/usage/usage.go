//go:build unix

// Package usage tells what this process has used.
package usage

import (
	"runtime"
	"syscall"
	"time"
)

// ProcessorTime includes the time in the kernel.
func ProcessorTime() time.Duration {
	var u syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &u) // It fails only for bad arguments.
	return time.Duration(u.Utime.Nano() + u.Stime.Nano())
}

// LiveBytes collects the garbage, and returns the size of the heap and the stacks.
func LiveBytes() int64 {
	runtime.GC()
	runtime.GC() // A sync.Pool survives one collection.
	var m runtime.MemStats
	runtime.ReadMemStats(&m)
	return int64(m.HeapAlloc + m.StackInuse)
}
