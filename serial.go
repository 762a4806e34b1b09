package stride

import "reflect"

// SerialBy makes items with equal keys, such as the events of one order, run one
// at a time and in the order of the input. Each one ends, retries included, before
// the next one starts, so data that belongs to one key needs no lock.
//
// This applies each account's messages in order, and commits all in the order in
// which they were read:
//
//	for msg, err := range stride.Stream(ctx, messages, apply, stride.SerialBy(account)) {
//		if err != nil {
//			return err
//		}
//		commit(msg)
//	}
//
// An item that waits for an earlier one does not count against the limit. It does
// count against [Buffer], which is then 1,024 by default. With [KeepGoing], a key's
// next item runs even if the one before it has failed.
//
// SerialBy applies to [Each], [Map], [Consume], [Stream], [Pipe] and a [Sink]. It may
// be combined with [PerKey] or [WithKeyedLimiter], whose key may be another one. key
// is called once for each item, and T must be the type of the call's items.
func SerialBy[T any, K comparable](key func(T) K) Option {
	need("SerialBy", "key", key != nil)
	return Option{name: "SerialBy", needs: inOrder, item: reflect.TypeFor[T](), apply: func(c *config) {
		c.Serial = func(item T) any { return key(item) }
	}}
}
