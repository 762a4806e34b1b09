package stride

import (
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// Bounds are the lowest and the highest value that a limit may take. A Min of 0
// means 1. A Max of 0 means the default ceiling, which is the greatest of 256,
// 4 × GOMAXPROCS and Min, within the limit on open files. That ceiling bounds one call's
// workers. A [Limiter] that many share passes it when the timings show room. Bounds are invalid if either number is negative, or
// if Max is set and Min is above it.
//
// A *Bounds can be a command-line flag (it is a flag.Value and a pflag.Value)
// or a field of a configuration file. [Bounds.Set] describes the syntax.
type Bounds struct{ Min, Max int }

// Fixed returns the bounds of a limit that is always n. Fixed(0) returns the
// default bounds. It panics if n is negative.
func Fixed(n int) Bounds {
	needCount("Fixed", "n", n)
	return Bounds{n, n}
}

func (b Bounds) check() error {
	switch {
	case b.Min < 0:
		return fmt.Errorf("negative Min %d", b.Min)
	case b.Max < 0:
		return fmt.Errorf("negative Max %d", b.Max)
	case b.Max > 0 && b.Min > b.Max:
		return fmt.Errorf("the lower bound, Min %d, is above Max %d", b.Min, b.Max)
	}
	return nil
}

// Set parses text into b. It accepts "auto" for the default bounds, a fixed
// count such as "8", or a range such as "4..64", "4.." or "..64". It ignores
// letter case and surrounding space, and 0 stands for the default. If it
// returns an error, b is unchanged.
func (b *Bounds) Set(text string) error {
	parsed, err := parseBounds(strings.TrimSpace(text))
	if err != nil {
		return fmt.Errorf("stride: bounds %.40q: %w", text, err)
	}
	*b = parsed
	return nil
}

var errBoundsSyntax = errors.New("want auto, a count such as 8, or a range such as 4..64")

func parseBounds(text string) (b Bounds, err error) {
	if strings.EqualFold(text, "auto") {
		return b, nil
	}
	lo, hi, isRange := strings.Cut(text, "..")
	if !isRange {
		hi = lo
	}
	if lo == "" && hi == "" {
		return b, errBoundsSyntax
	}
	if b.Min, err = parseBound(lo); err != nil {
		return b, err
	}
	if b.Max, err = parseBound(hi); err != nil {
		return b, err
	}
	return b, b.check()
}

func parseBound(text string) (int, error) {
	if text == "" {
		return 0, nil
	}
	n, err := strconv.ParseUint(strings.TrimSpace(text), 10, strconv.IntSize-1)
	switch {
	case errors.Is(err, strconv.ErrRange):
		return 0, errors.New("the count is too large")
	case err != nil:
		return 0, errBoundsSyntax
	}
	return int(n), nil
}

// String returns b in the form that Set reads.
func (b Bounds) String() string {
	switch {
	case b == Bounds{}:
		return "auto"
	case b.Min == b.Max:
		return strconv.Itoa(b.Min)
	case b.Min == 0:
		return fmt.Sprintf("..%d", b.Max)
	case b.Max == 0:
		return fmt.Sprintf("%d..", b.Min)
	}
	return fmt.Sprintf("%d..%d", b.Min, b.Max)
}

// Type returns "bounds", which pflag shows in its usage text.
func (Bounds) Type() string { return "bounds" }

// MarshalText returns the same text as String, or an error if b is invalid.
func (b Bounds) MarshalText() ([]byte, error) {
	if err := b.check(); err != nil {
		return nil, fmt.Errorf("stride: bounds: %w", err)
	}
	return []byte(b.String()), nil
}

// UnmarshalText parses text as [Bounds.Set] does.
func (b *Bounds) UnmarshalText(text []byte) error { return b.Set(string(text)) }

// UnmarshalJSON accepts a number, or a string that [Bounds.Set] accepts. A JSON
// null leaves b unchanged.
func (b *Bounds) UnmarshalJSON(data []byte) error {
	text := strings.TrimSpace(string(data))
	if text == "null" {
		return nil
	}
	if strings.HasPrefix(text, `"`) {
		if err := json.Unmarshal(data, &text); err != nil {
			return fmt.Errorf("stride: bounds: %w", err)
		}
	}
	return b.Set(text)
}
