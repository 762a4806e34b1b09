//go:build !unix

package gate

import "math"

// openFiles is how many files the process may have open.
func openFiles() int { return math.MaxInt32 }
