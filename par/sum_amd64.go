//go:build !purego

package par

import (
	"unsafe"

	"golang.org/x/sys/cpu"

	"github.com/stride-go/stride/par/internal/slice"
)

//go:generate env GOWORK=off go run -C internal/gen ./sum -out ../../sum_kernels_amd64.s -stubs ../../sum_kernels_amd64.go -pkg par

const (
	// roundBytes is what one round of an integer kernel reads.
	roundBytes = 128
	// From alignedBytes on, it pays to add single elements up to a cache line's
	// start, so that no load straddles two.
	alignedBytes, cacheLine = 4096, 64
)

var (
	useAVX2 = cpu.X86.HasAVX2
	// VBMI2 marks the processors that keep their clock rate under 512-bit additions.
	useAVX512 = useAVX2 && cpu.X86.HasAVX512BW && cpu.X86.HasAVX512VBMI2
)

func sumInts[E Number](s []E) (total E) {
	size := int(unsafe.Sizeof(s[0]))
	if len(s)*size < roundBytes || !useAVX2 {
		return sumIntsGo(s)
	}
	long := len(s)*size >= alignedBytes
	if long {
		head := int(-uintptr(unsafe.Pointer(&s[0]))%cacheLine) / size
		total, s = sumIntsGo(s[:head]), s[head:]
	}
	rounds := len(s) * size / roundBytes
	total += E(sumRounds((*byte)(unsafe.Pointer(&s[0])), rounds, size, long && useAVX512))
	for _, x := range s[rounds*roundBytes/size:] {
		total += x
	}
	return total
}

// sumRounds picks the kernel for elements of so many bytes.
func sumRounds(p *byte, rounds, size int, avx512 bool) uint64 {
	switch {
	case size == 8 && avx512:
		return sum64AVX512(p, rounds)
	case size == 8:
		return sum64AVX2(p, rounds)
	case size == 4 && avx512:
		return sum32AVX512(p, rounds)
	case size == 4:
		return sum32AVX2(p, rounds)
	case size == 2 && avx512:
		return sum16AVX512(p, rounds)
	case size == 2:
		return sum16AVX2(p, rounds)
	case avx512:
		return sum8AVX512(p, rounds)
	}
	return sum8AVX2(p, rounds)
}

func sumLanes[E Number](s []E) float64 {
	switch {
	case len(s) == 0 || !useAVX2:
		return sumLanesGo(s)
	case unsafe.Sizeof(s[0]) == 4:
		return sumFloat32AVX2(&slice.View[float32](s)[0], len(s)/lanes)
	}
	return sumFloat64AVX2(&slice.View[float64](s)[0], len(s)/lanes)
}
