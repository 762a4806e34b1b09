package wake

// Serial returns a function that makes one call of fn at a time, or nil for a nil fn.
func Serial[A any](fn func(A)) func(A) {
	if fn == nil {
		return nil
	}
	turn := make(chan struct{}, 1)
	return func(a A) {
		turn <- struct{}{}
		defer func() { <-turn }()
		fn(a)
	}
}
