package wake

import "time"

// InBubble reports whether the caller is in a synctest bubble, whose clock has no monotonic reading.
func InBubble() bool {
	now := time.Now()
	return now == now.Round(0) //nolint:staticcheck // Equal ignores the monotonic reading.
}
