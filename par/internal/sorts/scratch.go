package sorts

import (
	"math/bits"
	"reflect"
	"sync"

	"github.com/stride-go/stride/par/internal/share"
	"github.com/stride-go/stride/recycle"
)

// A shelf keeps the working memory of one type between calls. Fresh memory
// costs more than sorting an easy input.
type shelf[E any] struct {
	pointers bool
	// Each magnitude of length has a pool, so that short sorts keep no long slice alive.
	pools [bits.UintSize]recycle.Pool[[]E]
}

var shelves sync.Map // by reflect.Type

func shelfOf[E any]() *shelf[E] {
	t := reflect.TypeFor[E]()
	s, ok := shelves.Load(t)
	if !ok {
		s, _ = shelves.LoadOrStore(t, &shelf[E]{pointers: hasPointers(t)})
	}
	return s.(*shelf[E])
}

func hasPointers(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Array:
		return hasPointers(t.Elem())
	case reflect.Struct:
		for field := range t.Fields() {
			if hasPointers(field.Type) {
				return true
			}
		}
		return false
	default:
		return t.Kind() > reflect.Complex128 // the last of the numbers
	}
}

// withScratch calls use with n elements of any value.
func withScratch[E any](n int, use func([]E)) {
	shelf := shelfOf[E]()
	pool := &shelf.pools[bits.Len(uint(n))]
	s := pool.Get()
	if cap(s) < n {
		const spareShare = 16 // The next is often a little longer.
		s = make([]E, n+n/spareShare)
	}
	use(s[:n])
	if shelf.pointers {
		forget(s[:n])
	}
	pool.Put(s)
}

// forget clears s, so that it keeps nothing alive.
func forget[E any](s []E) {
	if len(s) < share.PassBlock {
		clear(s)
		return
	}
	share.Pass(len(s), func(lo, hi int) { clear(s[lo:hi]) })
}
