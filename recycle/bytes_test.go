package recycle

import (
	"cmp"
	"math"
	"math/rand/v2"
	"testing"
)

func TestClassesCoverEverySize(t *testing.T) {
	for class := range numClasses - 1 {
		size := classSize(class)
		if classFor(size) != class || classFor(size+1) != class+1 {
			t.Errorf("class %d has size %d, but that and one more are in %d and %d", class, size, classFor(size), classFor(size+1))
		}
	}
	if last := classFor(math.MaxInt + 1); last >= numClasses {
		t.Errorf("the largest buffer is in class %d of %d", last, numClasses)
	}
}

func TestBuffersFitWhateverIsPut(t *testing.T) {
	forSeeds(t, func(t *testing.T, r *rand.Rand) {
		// Sizes lie near the edges of the classes.
		size := func() int { return max(r.IntN(4)<<r.IntN(12)+upTo(r, 40)-upTo(r, 40), 0) }
		b := Bytes{MaxCap: size()}
		maxCap := cmp.Or(b.MaxCap, defaultMaxCap)
		for range r.IntN(30) {
			c := size()
			b.Put(make([]byte, c/2, c))
		}
		for range 30 {
			n := size()
			buf := b.Get(n)
			if len(buf) != n || cap(buf) > max(2*n, 128) || cap(buf) > max(n, maxCap) {
				t.Fatalf("Get(%d) has length %d and capacity %d", n, len(buf), cap(buf))
			}
			b.Put(buf[:0])
			if reused := &b.Get(n)[:1][0] == &buf[:1][0]; reused != (n <= maxCap) {
				t.Fatalf("a buffer of %d was reused: %v", n, reused)
			}
		}
	})
}

func TestASmallRequestNeverTakesAHugeBuffer(t *testing.T) {
	var b Bytes
	huge := b.Get(8 << 20)
	b.Put(huge)
	if got := cap(b.Get(1 << 10)); got != 1<<10 {
		t.Errorf("got a capacity of %d", got)
	}
	if &b.Get(7 << 20)[0] != &huge[0] {
		t.Error("the huge buffer was not kept for a huge request")
	}
	if got := b.classes[classFor(8<<20)].Load().demand.ceiling; got != 1 {
		t.Errorf("a processor may set aside %d huge buffers", got)
	}
}
