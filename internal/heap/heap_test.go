package heap

import (
	"runtime"
	"runtime/debug"
	"sync/atomic"
	"testing"
)

func TestTightFollowsTheLiveHeap(t *testing.T) {
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(64 << 20))
	held := make([]byte, 60<<20)
	runtime.GC()
	if !Tight() {
		t.Error("60 of 64 MiB are live, and Tight is false")
	}
	runtime.KeepAlive(held)
	runtime.GC()
	if Tight() {
		t.Error("the heap is almost empty, and Tight is true")
	}
}

func TestTightAllocatesNothing(t *testing.T) {
	if allocs := testing.AllocsPerRun(100, func() { Tight() }); allocs != 0 {
		t.Errorf("Tight allocates %v times a call", allocs)
	}
}

func TestCollectingIsTrueOnlyDuringACollection(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	pointers := make([]*int, 1<<20) // They make a collection last.
	for i := range pointers {
		pointers[i] = new(int)
	}
	for seen, tries := false, 0; !seen; tries++ {
		if tries == 1000 {
			t.Fatal("no collection was seen")
		}
		var done atomic.Bool
		go func() { runtime.GC(); done.Store(true) }()
		for ; !done.Load(); runtime.Gosched() {
			seen = seen || Collecting()
		}
		if Collecting() {
			t.Fatal("the collection has ended, and Collecting is true")
		}
	}
	runtime.KeepAlive(pointers)
}
