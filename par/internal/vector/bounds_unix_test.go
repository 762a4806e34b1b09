//go:build unix

package vector

import (
	"os"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/stride-go/stride/par/internal/testkit"
)

func TestKernelsReadNothingOutsideTheirSlice(t *testing.T) {
	forSets(t, testBounds[int32], testBounds[int64])
}

// testBounds puts the keys right after, and right before, a page that faults.
func testBounds[K Key](t *testing.T) {
	page := os.Getpagesize()
	memory, err := unix.Mmap(-1, 0, 3*page, unix.PROT_NONE, unix.MAP_ANON|unix.MAP_PRIVATE)
	if err != nil {
		t.Fatal(err)
	}
	defer unix.Munmap(memory) //nolint:errcheck // The test is over.
	if err := unix.Mprotect(memory[page:2*page], unix.PROT_READ|unix.PROT_WRITE); err != nil {
		t.Fatal(err)
	}
	room := unsafe.Slice((*K)(unsafe.Pointer(&memory[page])), page/int(unsafe.Sizeof(K(0))))
	r := testkit.Seeded(5)
	for n := range everyLength[K]() {
		for _, s := range [][]K{room[:n], room[len(room)-n:]} {
			copy(s, draw[K](r, n))
			checkKernels(t, s, 0)
		}
	}
}
