package stride

import "time"

// Retries sets how many more times an item is tried after [Overloaded], or after
// an error that [RetryIf] accepts. The default is 8.
func Retries(n int) Option {
	needCount("Retries", "n", n)
	return Option{apply: func(c *config) { c.Policy.Retries = n }}
}

// Timeout ends the context of each try after d; 0 means never. The time starts with the
// try, after any wait for a place or for [Rate], and the context is cancelled when the
// try returns. The error of a try that ran out of time is a failure, and tells the limiter
// that the load may be too high. A try that returns nil has succeeded, however late.
func Timeout(d time.Duration) Option {
	needCount("Timeout", "d", d)
	return Option{apply: func(c *config) { c.Timeout = d }}
}

// RetryIf tries an item again, up to [Retries] times, if fn accepts its error. The pauses
// hold no place, and add up to about 2.5 seconds, or to [Patience] if that is given. Unlike
// [Overloaded], such an error lowers no limit and holds up no other item.
//
// fn may be called from many goroutines. It sees the errors that [Timeout] causes, but
// never a panic, a cancellation, a refusal, or the error of a try that called Walk's add.
func RetryIf(fn func(error) bool) Option {
	need("RetryIf", "fn", fn != nil)
	return Option{apply: func(c *config) { c.Policy.If = fn }}
}

// Patience is how long to wait for a downstream that refuses everything. After that,
// and until its next success, each item gets one try. It also lets a retryAfter of up to d
// be honoured. Patience ends before the context's deadline, with the refusal as the error.
//
// 0 means the default. That is two minutes for a call with many items whose limiter has had
// a success, and otherwise about 2.5 seconds. Give a [Pool] more if it must outlast an outage.
func Patience(d time.Duration) Option {
	needCount("Patience", "d", d)
	return Option{apply: func(c *config) { c.Policy.Patience = d }}
}
