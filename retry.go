package stride

import "time"

// Retries sets how many times an item may be retried after its first attempt.
// The default is 8. An item is retried only after [Overloaded], or after an
// error that [RetryIf] accepts.
func Retries(n int) Option {
	needCount("Retries", "n", n)
	return Option{apply: func(c *config) { c.Policy.Retries = n }}
}

// Timeout cancels the context of each attempt after d. 0 means no timeout. The
// clock starts when your function is called, so time spent in the queue or
// waiting for [Rate] does not count. The context is also cancelled when the
// function returns.
//
// An attempt that runs out of time and returns an error has failed, and is
// retried only if [RetryIf] accepts the error. stride also takes it as a sign
// that the limit may be too high. An attempt that returns nil has succeeded,
// however late it is.
func Timeout(d time.Duration) Option {
	needCount("Timeout", "d", d)
	return Option{apply: func(c *config) { c.Timeout = d }}
}

// RetryIf retries an item, up to [Retries] times, if fn returns true for its
// error:
//
//	stride.RetryIf(func(err error) bool {
//		return errors.Is(err, io.ErrUnexpectedEOF)
//	})
//
// The pauses between attempts grow. With the default Retries they add up to
// about 2.5 seconds, or to [Patience] if you set that. Other items run in the
// meantime. Unlike [Overloaded], such an error does not lower the limit, unless
// it is a timeout.
//
// fn may be called from many goroutines. It sees the errors that [Timeout]
// causes. It is not asked about a panic, a cancellation, an Overloaded error,
// or the error of a [Walk] task that has called add.
func RetryIf(fn func(error) bool) Option {
	need("RetryIf", "fn", fn != nil)
	return Option{apply: func(c *config) { c.Policy.If = fn }}
}

// Patience sets how long to keep retrying when the server refuses everything
// with [Overloaded], as in an outage. After that time, each item gets only one
// attempt until one succeeds. If the context has an earlier deadline, stride
// gives up just before it, so that you get the server's error.
//
// 0 means the default. That is two minutes for a call with many items, such as
// [Each], once any task under its limit has succeeded. Otherwise it is about
// 2.5 seconds, so give a [Pool] more if it must outlast an outage.
//
// A Patience of more than a minute also lets Overloaded ask for a wait of up to
// d.
func Patience(d time.Duration) Option {
	needCount("Patience", "d", d)
	return Option{apply: func(c *config) { c.Policy.Patience = d }}
}
