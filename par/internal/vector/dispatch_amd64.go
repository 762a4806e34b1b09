//go:build !purego

package vector

import (
	"slices"
	"unsafe"

	"golang.org/x/sys/cpu"
)

//go:generate env GOWORK=off go run -C ../gen ./sort -out ../vector/kernels_amd64.s -stubs ../vector/kernels_amd64.go -pkg vector

const (
	// roundBytes is what one round of the kernels rising and recode reads.
	roundBytes = 128
	// roundsPerCall bounds such a call, which cannot be preempted, to some tens of microseconds.
	roundsPerCall = 2048
)

func best() Set {
	switch {
	case !cpu.X86.HasAVX2 || !cpu.X86.HasBMI2 || !cpu.X86.HasPOPCNT:
		return Portable
	case !cpu.X86.HasAVX512F:
		return AVX2
	}
	return AVX512
}

func is64[K Key]() bool { return unsafe.Sizeof(K(0)) == 8 }

// first points to s[0], as the type that K is known to be.
func first[As, K Key](s []K) *As { return (*As)(unsafe.Pointer(&s[0])) }

// partition moves the keys below pivot to the front of s, and counts them.
func partition[K Key](s []K, pivot K, w *workspace) int {
	if Active == Portable || len(s) < mostRows*lanes[K]() {
		return partitionPortable(s, pivot)
	}
	for {
		if lows := partitionCall(s, pivot, w); lows >= 0 {
			return lows
		}
	}
}

// Assembly has no point at which a goroutine can be preempted. The start of a Go
// function is one, so the functions that loops call are kept out of line.

//go:noinline
func partitionCall[K Key](s []K, pivot K, w *workspace) int {
	switch {
	case is64[K]() && Active == AVX512:
		return partition64AVX512(first[int64](s), len(s), int64(pivot), &w.saved, &w.held)
	case is64[K]():
		return partition64AVX2(first[int64](s), len(s), int64(pivot), &w.saved, &w.held)
	case Active == AVX512:
		return partition32AVX512(first[int32](s), len(s), int32(pivot), &w.saved, &w.held)
	}
	return partition32AVX2(first[int32](s), len(s), int32(pivot), &w.saved, &w.held)
}

//go:noinline
func risingCall[K Key](s []K, rounds int) int {
	if is64[K]() {
		return rising64AVX2(first[int64](s), rounds)
	}
	return rising32AVX2(first[int32](s), rounds)
}

//go:noinline
func recodeCall[K Key](s []K, rounds int, c Code[K]) {
	if is64[K]() {
		recode64AVX2(first[int64](s), rounds, int64(c.before), int64(c.flip), int64(c.after))
	} else {
		recode32AVX2(first[int32](s), rounds, int32(c.before), int32(c.flip), int32(c.after))
	}
}

// network sorts s, which is exactly so many vectors.
func network[K Key](s []K, rows int) {
	switch {
	case Active == Portable:
		slices.Sort(s)
	case is64[K]() && Active == AVX512:
		network64AVX512(first[int64](s), rows)
	case is64[K]():
		network64AVX2(first[int64](s), rows)
	case Active == AVX512:
		network32AVX512(first[int32](s), rows)
	default:
		network32AVX2(first[int32](s), rows)
	}
}

// risingRounds returns an index before which no key is above the next.
func risingRounds[K Key](s []K) (done int) {
	perRound := roundBytes / int(unsafe.Sizeof(s[0]))
	for Active != Portable && len(s)-done > perRound {
		rounds := min((len(s)-done-1)/perRound, roundsPerCall)
		rising := risingCall(s[done:], rounds)
		done += rising * perRound
		if rising < rounds {
			break
		}
	}
	return done
}

// recodeRounds applies c to a prefix of s, and returns its length.
func recodeRounds[K Key](s []K, c Code[K]) (done int) {
	perRound := roundBytes / int(unsafe.Sizeof(s[0]))
	for Active != Portable && len(s)-done >= perRound {
		rounds := min((len(s)-done)/perRound, roundsPerCall)
		recodeCall(s[done:], rounds, c)
		done += rounds * perRound
	}
	return done
}
