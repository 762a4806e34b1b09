package stride

import "time"

// Retries caps how many times an item is retried after its first attempt, for
// [Overloaded] and for the errors that [RetryIf] accepts together. Without it,
// RetryIf's errors get 8 retries, and refusals get as many as [Patience] allows.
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
// it is a timeout. But while every attempt fails in this way, stride sends one at
// a time, as it does for refusals, so that the retries do not add to an outage.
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
// 0 means the default. That is two minutes for a [Pool] and for a call with many
// items, such as [Each], once any task under its limit has succeeded. Before that
// the address may be wrong, so an item gets nine attempts in a few seconds.
//
// [Do] makes those nine attempts too, since somebody is waiting for it. But given
// the context of a task, it has the patience of that task's call or pool.
func Patience(d time.Duration) Option {
	needCount("Patience", "d", d)
	return Option{apply: func(c *config) { c.Policy.Patience = d }}
}
