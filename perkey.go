package stride

import "reflect"

// PerKey gives each key, such as a host, a tenant or a shard, a self-sizing limit of its own
// within b. Refusals, pauses and [Patience] concern only that key. An item that waits for its
// key holds no place and no goroutine. Keys take turns, and a slow key gets fewer turns.
//
// Items of one key start in the call's usual order, and the order of results does not change.
// The total is bounded as it is without keys: by [Workers], [MaxWorkers], [WithLimiter] or the
// default ceiling, by GOMEMLIMIT, and by the processors if tasks only compute. That outranks b.Min.
// A shared limiter sees no key's refusals, and its own pauses
// hold up all keys. A call with a source reads up to [Buffer] items ahead, by default
// 1,024, and a slow key can fill that.
//
// What was learned about a key is kept for 90 seconds after its last item, for up to 16,384 keys.
// key is called once for each item, and T must be the type of the call's items. PerKey does
// not apply to [ConsumeByKey], a [Pool] or [Do]. It panics on impossible bounds.
func PerKey[T any, K comparable](key func(T) K, b Bounds) Option {
	need("PerKey", "key", key != nil)
	needBounds("PerKey", b)
	return Option{name: "PerKey", needs: keys, item: reflect.TypeFor[T](), apply: func(c *config) {
		c.Key, c.KeyMin, c.KeyMax = func(item T) any { return key(item) }, b.Min, b.Max
	}}
}
