package child

import "math"

// MostAtOnce has no bound to give, since a process may have millions of handles.
func MostAtOnce(int) int { return math.MaxInt32 }

// ReserveThreads does nothing, since Windows has no limit on a user's processes.
func ReserveThreads() {}

// IsCrowded is false for the same reason.
func IsCrowded(error) bool { return false }

// ArgumentRoom is what fits in a command line of 32,767 characters, even if quoting doubles it.
func ArgumentRoom() int { return 16000 }
