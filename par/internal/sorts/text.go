package sorts

import (
	"encoding/binary"
	"strings"
	"unsafe"
)

// wholeWord is s[at:at+8] as a big-endian number. It does not check that s is so long.
func wholeWord(s string, at int) uint64 {
	return binary.BigEndian.Uint64((*[8]byte)(unsafe.Add(unsafe.Pointer(unsafe.StringData(s)), at))[:])
}

// wordAt is wholeWord for any at up to len(s), padded with zeros.
func wordAt(s string, at int) uint64 {
	var word uint64
	from := 0
	switch n := len(s); { // Reads overlap, so that no loop depends on the length.
	case n >= 8:
		from = min(at, n-8)
		word = wholeWord(s, from)
	case n >= 4:
		b := unsafe.Slice(unsafe.StringData(s), n)
		word = uint64(binary.BigEndian.Uint32(b))<<32 | uint64(binary.BigEndian.Uint32(b[n-4:]))<<uint(64-8*n)
	case n > 0:
		word = uint64(s[0])<<56 | uint64(s[n/2])<<uint(56-n/2*8) | uint64(s[n-1])<<uint(64-8*n)
	}
	return word << uint(8*(at-from))
}

// longCommonPrefix is how many bytes all of s begin with, or 0 if that is too few to be worth a pass.
func longCommonPrefix(s []string) int {
	const long = 64 // A round of codes passes over fewer at little cost.
	prefix := s[0]
	for _, x := range s[1:] {
		if !strings.HasPrefix(x, prefix) {
			n, most := 0, min(len(x), len(prefix))
			for n < most && x[n] == prefix[n] {
				n++
			}
			prefix = prefix[:n]
		}
		if len(prefix) < long {
			return 0
		}
	}
	return len(prefix)
}

// firstTextFall is firstFall for strings. Comparing a few words costs less than
// the call that the operator makes.
func firstTextFall(s []string) int {
	const mostWords = 4 // Beyond so many, the vector code behind the operator wins.
	for i := 1; i < len(s); i++ {
		a, b := s[i-1], s[i]
		n := min(len(a), len(b))
		if n < 8 || n > 8*mostWords {
			if a > b {
				return i - 1
			}
			continue
		}
		x, y := wholeWord(a, 0), wholeWord(b, 0)
		for at := 0; x == y && at < n-8; {
			at = min(at+8, n-8)
			x, y = wholeWord(a, at), wholeWord(b, at)
		}
		if x > y || x == y && len(a) > len(b) {
			return i - 1
		}
	}
	return -1
}
