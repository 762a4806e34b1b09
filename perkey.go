package stride

import "reflect"

// PerKey gives each key, such as a host, a tenant or a shard, a self-sizing
// limit of its own, within b:
//
//	host := func(u *url.URL) string { return u.Host }
//	perHost := stride.PerKey(host, stride.Bounds{Max: 16})
//	pages, err := stride.Map(ctx, urls, fetch, perHost)
//
// An item that waits for its key does not count against the call's limit, and
// uses no goroutine. [Overloaded] slows or pauses only the item's own key, and
// [Patience] is counted for each key. Keys take turns, and a slow key gets
// fewer turns. Items of one key start in the call's usual order, and the order
// of the results does not change.
//
// The total over all keys is still bounded by [Workers], [MaxWorkers],
// [WithLimiter] or the default ceiling, by GOMEMLIMIT, and by the number of
// processors if the tasks only compute. That can hold a key below b.Min. A
// shared [Limiter] is not told when a key is refused, but if its other users
// cause a pause, all keys wait.
//
// A call that reads a [Source] reads only [Buffer] items ahead, 1,024 by
// default. One slow key can fill that buffer and hold up the others, so prefer
// [Each], [Map] or [Walk] if the items fit in memory.
//
// The call remembers what it learned about a key for 90 seconds after the key's
// last item, for up to 16,384 keys. For limits that hold across calls, use a
// [KeyedLimiter].
//
// key is called once for each item, and T must be the type of the call's items.
// PerKey does not apply to a [Pool] or [Do]. It panics if b is invalid.
func PerKey[T any, K comparable](key func(T) K, b Bounds) Option {
	need("PerKey", "key", key != nil)
	needBounds("PerKey", b)
	return Option{name: "PerKey", needs: many, item: reflect.TypeFor[T](), apply: func(c *config) {
		c.Key, c.Keys, c.KeyMin, c.KeyMax = func(item T) any { return key(item) }, nil, b.Min, b.Max
	}}
}
