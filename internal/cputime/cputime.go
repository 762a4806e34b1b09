// Package cputime tells how much processor time has been used. Where the system
// has no such clock, its functions return 0.
package cputime

import "time"

// Self is the time used by this process.
func Self() time.Duration { return self() }

// Total is Self plus, on Unix, the time used by the processes that this one has waited for.
func Total() time.Duration { return self() + children() }
