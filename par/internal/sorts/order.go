package sorts

import (
	"cmp"
	"sync/atomic"

	"github.com/stride-go/stride/par/internal/share"
	"github.com/stride-go/stride/par/internal/slice"
)

// sortedPrefix is the length of the longest sorted prefix of s, which is not empty.
func sortedPrefix[E cmp.Ordered](s []E) int {
	const textsAlone = 2 * share.PassBlock // They take as long as PassBlocks blocks of numbers.
	alone, fallIn := share.PassBlock*share.PassBlocks, firstFall[E]
	if isString[E]() {
		alone, fallIn = textsAlone, func(s []E) int { return firstTextFall(slice.View[string](s)) }
	}
	i := fallIn(s[:min(len(s), alone+1)])
	if i < 0 && len(s) > alone {
		rest := s[alone:]
		i = share.Search(len(rest)-1, 0, func(lo, hi int, _ *atomic.Bool) (int, bool) {
			if fall := fallIn(rest[lo : hi+1]); fall >= 0 {
				return fall, true
			}
			return hi - lo, false
		})
		if i >= 0 {
			i += alone
		}
	}
	if i < 0 {
		return len(s)
	}
	return i + 1
}

// firstFall is the index of the first element that sorts after the next, or -1.
func firstFall[E cmp.Ordered](s []E) int {
	for i := 0; ; i++ {
		// Skip what plainly rises. A NaN fails these tests and gets the exact one.
		for ; i+5 <= len(s); i += 4 {
			if v := (*[5]E)(s[i : i+5]); v[0] <= v[1] && v[1] <= v[2] && v[2] <= v[3] && v[3] <= v[4] {
				continue
			}
			break
		}
		if i+1 >= len(s) {
			return -1
		}
		if cmp.Less(s[i+1], s[i]) {
			return i
		}
	}
}

const (
	// trendSamples steps between evenly spaced elements tell whether a slice has a trend.
	trendSamples = 32
	// With more than mostAgainst steps each way, there are too many strays to set aside.
	mostAgainst = trendSamples / 8
	// A sort by comparison gains from order only if there is at most oneBreak in it.
	oneBreak = 1
	// With fewer than mostlyEqual steps up or down, one key fills most of the slice.
	mostlyEqual = trendSamples / 4
	// With fewer than fewKeys such steps, it has only a handful of different keys.
	fewKeys = trendSamples * 7 / 8
)

// trend counts the steps that go up and down. s is longer than trendSamples.
func trend[E any](s []E, cmp func(a, b E) int) (rises, falls int) {
	for i, step := 0, (len(s)-1)/trendSamples; i < trendSamples; i++ {
		c := cmp(s[i*step], s[(i+1)*step])
		rises, falls = rises+slice.OneIf(c < 0), falls+slice.OneIf(c > 0)
	}
	return rises, falls
}

func reverse[E any](s []E) {
	share.Pass(len(s)/2, func(lo, hi int) {
		front, back := s[lo:hi], s[len(s)-hi:len(s)-lo]
		for i, j := 0, len(back)-1; i < len(front) && j >= 0; i, j = i+1, j-1 {
			front[i], back[j] = back[j], front[i]
		}
	})
}
