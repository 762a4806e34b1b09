package child

import "math"

// MostAtOnce has no bound to give, since a process may have millions of handles.
func MostAtOnce(bool) int { return math.MaxInt32 }

// ArgumentRoom is what fits in a command line of 32,767 characters, even if quoting doubles it.
func ArgumentRoom() int { return 16000 }
